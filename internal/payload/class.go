package payload

import (
	"bytes"
	"regexp"
)

// A Framework is what wrote a body. It is empty if that is not known.
type Framework string

// The frameworks whose jobs have a class.
const (
	Laravel    Framework = "Laravel"
	Symfony    Framework = "Symfony"
	PHP        Framework = "PHP" // an object that was passed to serialize
	Yii        Framework = "Yii" // with its JSON serializer
	Backburner Framework = "Backburner"
	JSON       Framework = "JSON" // any other object with the field class
)

// AppendClass appends the class of a job, if it has one, and tells what wrote it.
// The class is the body's own text, so it may be long and need not be printable.
func AppendClass(dst, body []byte) ([]byte, Framework) {
	f := finders.Get().(*finder)
	defer f.release()
	class, framework := f.class(body)
	return append(dst, class...), framework
}

// Classes returns the class that AppendClass gives at a feature level, and another name that
// the job goes by. Either may be empty. They are copies, which use the room in buffer.
func Classes(buffer, body []byte, level int) (class, other []byte) {
	class, framework := AppendClass(buffer[:0], body)
	switch room := class[len(class):]; {
	case level < Level:
		return level2Class(class, framework), nil
	case framework == Laravel: // a listener or a mailable has a wrapper, and any job may rename itself
		return class, appendUnescaped(room, commandName(body))
	case framework == Backburner: // so that Ruby's modules count as namespaces
		return class, bytes.ReplaceAll(class, []byte("::"), []byte(`\`))
	}
	return class, nil
}

// class returns a name that is valid until the finder's next call.
func (f *finder) class(body []byte) ([]byte, Framework) {
	if class := f.onlyMessageClass(body); len(class) > 0 {
		return class, Symfony
	}
	fields := readClassFields(body)
	if class := f.laravelClass(&fields); len(class) > 0 {
		return class, Laravel
	}
	switch {
	case len(fields.body) > 0 && len(fields.headerType) > 0:
		return f.unescape(fields.headerType), Symfony
	case len(fields.body) > 0:
		f.unescape(fields.body)
	case bytes.HasPrefix(body, []byte(envelopeStart)), bytes.HasPrefix(body, []byte(base64EnvelopeStart)):
		f.text = append(f.text[:0], body...)
	default:
		f.text = f.text[:0]
	}
	if class := f.messageClass(f.text); len(class) > 0 {
		return class, Symfony
	}
	if class := objectClass(body); len(class) > 0 {
		return class, PHP
	}
	switch class := f.unescape(fields.class); {
	case len(class) == 0:
		return nil, ""
	case fields.hasArgs:
		return class, Backburner
	case isClass(class) && bytes.ContainsRune(class, '\\'):
		return class, Yii
	default:
		return class, JSON
	}
}

func (f *finder) unescape(inside []byte) []byte {
	f.text = appendUnescaped(f.text[:0], inside)
	return f.text
}

// classFields has the insides of those strings of a JSON body that may name its class.
type classFields struct {
	job, displayName []byte // Laravel's
	laravelData
	hasData          bool
	body, headerType []byte // Symfony's
	class            []byte // Backburner's and Yii's
	hasArgs          bool
}

// readClassFields passes over a field of another type, as when PHP writes empty
// headers as []. It finds nothing in a body that is not JSON as far as it reads.
func readClassFields(body []byte) (c classFields) {
	s := scanner{text: body}
	for name := range s.fields {
		switch string(name) {
		case "job":
			c.job = s.stringValue()
		case "displayName":
			c.displayName = s.stringValue()
		case "body":
			c.body = s.stringValue()
		case "class":
			c.class = s.stringValue()
		case "args":
			c.hasArgs = s.peek() == '['
			s.skipValue()
		case "data":
			c.hasData = true
			c.readData(&s)
		case "headers":
			for name := range s.fields {
				if value := s.stringValue(); string(name) == "type" {
					c.headerType = value
				}
			}
		default:
			s.skipValue()
		}
		if len(c.job) > 0 && len(c.displayName) > 0 { // Laravel writes these near the start
			return c
		}
	}
	if !s.end() {
		return classFields{}
	}
	return c
}

// handler is Laravel 4's job: a class, and perhaps a method. A plain word in lower
// case is not taken for one, since other JSON has a job and its data too.
var handler = regexp.MustCompile(`^\\?([A-Za-z_[:^ascii:]][\w.\\[:^ascii:]]*)@\w+$|^\\?([A-Z][\w\\[:^ascii:]]*)$`)

const maxHandler = 256 // bytes, since a regular expression is slow

// laravelClass takes the best name that a payload's version has. One key is not
// enough to recognise Laravel, since other JSON often has a displayName too.
func (f *finder) laravelClass(c *classFields) []byte {
	switch {
	case len(c.job) == 0:
		return nil
	case len(c.displayName) > 0:
		return f.unescape(c.displayName)
	case len(c.commandName) > 0:
		return f.unescape(c.commandName)
	}
	if class := objectClass(f.unescape(c.command)); len(class) > 0 || !c.hasData || len(c.job) > maxHandler {
		return class
	}
	if match := handler.FindSubmatch(f.unescape(c.job)); match != nil {
		return append(match[1], match[2]...)
	}
	return nil
}

// objectClass returns the class of the serialized object that a text begins with.
func objectClass(serialized []byte) []byte {
	d := document{rest: serialized}
	if tag := d.tag(); tag != 'O' && tag != 'C' {
		return nil
	}
	class := d.class()
	d.number(':')
	if d.expect('{'); d.err != nil {
		return nil
	}
	return class
}

// onlyMessageClass spares the parsing of most envelopes. If the name of the message's
// property occurs just once, it is the envelope's own, and the message follows it.
func (f *finder) onlyMessageClass(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte(envelopeInJSON)) {
		return nil
	}
	_, message, _ := bytes.Cut(body, []byte(messageInJSON))
	if bytes.Contains(message, []byte(messageInJSON)) {
		return nil
	}
	f.text = append(f.text[:0], message[:bytes.IndexByte(message, '{')+1]...)
	return objectClass(unescapeInPlace(unescapeInPlace(f.text)))
}

// messageClass returns the class of the message in Symfony Messenger's envelope, which
// it overwrites.
func (f *finder) messageClass(envelope []byte) []byte {
	d := &f.document
	serialized, ok := openEnvelope(envelope)
	if !ok || d.parse(serialized) != nil {
		return nil
	}
	at, ok := d.member(0, "message")
	switch n := d.nodes[d.resolve(at)]; {
	case !ok:
		return nil
	case n.kind == phpObject, n.kind == phpWrapper, n.kind == phpOpaque, n.kind == phpEnum:
		class, _, _ := bytes.Cut(n.text, []byte(":")) // an enum's case follows its class
		return class
	}
	return nil
}
