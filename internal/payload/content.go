package payload

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"iter"
)

// Content is what a framework has wrapped in a body, opened for people to read. Unlike a
// key, it decides nothing, so it may change between releases.
type Content struct {
	Encrypted bool  // Laravel has encrypted the job's command
	Err       error // why the body's serialized object cannot be read

	object document // has no nodes unless the body holds a serialized object
	data   []byte   // or else the JSON that the job's handler gets, if that is known
	nested bool     // the body has that JSON within a string
	uuid   string
}

// Open finds Laravel's command or data, Symfony's envelope or message, or an object from
// PHP's serialize. The content points into the body, and is empty for any other.
func Open(body []byte) *Content {
	c := new(Content)
	var fields struct {
		Job, UUID, Body json.RawMessage
		Data            json.RawMessage
		Headers         json.RawMessage
	}
	if json.Unmarshal(body, &fields) != nil {
		c.parse(bytes.Clone(body))
		return c
	}
	var data struct{ Command json.RawMessage }
	var headers struct{ Type string }
	// A field of another type is passed over, as when PHP writes empty headers as [].
	_, _ = json.Unmarshal(fields.Data, &data), json.Unmarshal(fields.Headers, &headers)
	switch command, inner := unquote(data.Command), unquote(fields.Body); {
	case fields.Job != nil && len(command) > 0:
		c.uuid, c.Encrypted = string(unquote(fields.UUID)), isEncrypted(command)
		c.parse(command)
	case fields.Job != nil:
		c.data = fields.Data
	case headers.Type != "" && json.Valid(inner):
		c.data, c.nested = inner, true
	default:
		c.parse(inner)
	}
	return c
}

// unquote returns a new copy of a JSON string's text, and nothing for any other value.
func unquote(value json.RawMessage) []byte {
	if len(value) < len(`""`) || value[0] != '"' {
		return nil
	}
	return appendUnescaped(nil, value[1:len(value)-1])
}

// parse overwrites the text.
func (c *Content) parse(text []byte) {
	serialized, _ := openEnvelope(text)
	if objectClass(serialized) == nil {
		return
	}
	if c.Err = c.object.parse(serialized); c.Err != nil {
		c.object = document{}
	}
	if errors.Is(c.Err, errNotSerialized) {
		c.Err = errDamaged
	}
}

// isEncrypted recognises the output of Laravel's encrypter, which is JSON in base64.
func isEncrypted(command []byte) bool {
	const start = `{"iv":`
	return bytes.HasPrefix(command, base64.StdEncoding.AppendEncode(nil, []byte(start)))
}

// Chain returns the classes of the jobs that Laravel will dispatch after this one.
func (c *Content) Chain() (classes [][]byte) {
	d := &c.object
	if len(d.nodes) == 0 {
		return nil
	}
	if chained, ok := d.member(0, "chained"); ok {
		for at := range d.children(chained) {
			if class := objectClass(d.nodes[at].text); class != nil {
				classes = append(classes, class)
			}
		}
	}
	return classes
}

// children yields the places of the values that are directly within one.
func (d *document) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := parent + 1; at < d.nodes[parent].end && yield(at); {
			at = d.nodes[at].end
		}
	}
}
