package payload

import "bytes"

// modelClass is what Laravel serializes in the place of an Eloquent model.
const modelClass = `Illuminate\Contracts\Database\ModelIdentifier`

// A keyWriter writes a serialized value as text that does not depend on where the value
// stands in its document. A reference is therefore written as what it refers to.
//
//	7  0.5  true  "text"  Suit::Hearts  ["0":7]  Job{"id":7}  Money<"7 EUR">  User(7,"mysql")
type keyWriter struct {
	document *document
	key      []byte
	// budget is the bytes and steps that are left. References to references could
	// otherwise make a key exponentially longer than its document.
	budget int
}

func (w *keyWriter) write(d *document, at int) ([]byte, error) {
	w.document, w.key, w.budget = d, w.key[:0], 8*d.size+4096
	err := w.value(at, 0)
	return w.key, err
}

func (w *keyWriter) value(at, depth int) error {
	at = w.document.resolve(at)
	n := &w.document.nodes[at]
	switch w.budget -= 1 + len(n.text); {
	case depth > maxDepth:
		return errTooDeep
	case w.budget < 0:
		return errTooLarge
	}
	switch n.kind {
	case phpNull:
		w.add("null")
	case phpBool:
		if n.text[0] == '1' {
			w.add("true")
		} else {
			w.add("false")
		}
	case phpInt:
		w.key = append(w.key, n.text...)
	case phpFloat:
		if w.key = append(w.key, n.text...); intBytes.span(n.text) == len(n.text) {
			w.add(".0")
		}
	case phpString:
		w.quote(n.text)
	case phpEnum:
		class, name, _ := bytes.Cut(n.text, []byte(":"))
		w.key = append(append(append(w.key, class...), "::"...), name...)
	case phpArray:
		return w.members(at, depth, "[", "]")
	case phpObject:
		if class, id, connection, ok := w.model(at); ok {
			return w.list(class, depth, "(", ")", id, connection)
		}
		w.key = append(w.key, n.text...)
		return w.members(at, depth, "{", "}")
	case phpWrapper, phpOpaque:
		// Equal bytes in a class's own format may refer to different values outside it.
		if data := w.document.nodes[at+1].text; n.kind == phpOpaque && (bytes.Contains(data, []byte(";r:")) || bytes.Contains(data, []byte(";R:"))) {
			return errReference
		}
		return w.list(n.text, depth, "<", ">", at+1)
	case phpReference, phpLostReference:
		return errReference
	}
	return nil
}

func (w *keyWriter) add(text string) { w.key = append(w.key, text...) }

// quote writes a string as JSON does, but leaves bytes that are not UTF-8 as they are.
func (w *keyWriter) quote(text []byte) {
	const hex = "0123456789abcdef"
	w.add(`"`)
	for _, b := range text {
		switch {
		case b < ' ':
			w.key = append(w.key, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		case b == '"', b == '\\':
			w.key = append(w.key, '\\', b)
		default:
			w.key = append(w.key, b)
		}
	}
	w.add(`"`)
}

func (w *keyWriter) members(parent, depth int, opener, closer string) error {
	nodes := w.document.nodes
	w.add(opener)
	for at := parent + 1; at < nodes[parent].end; at = nodes[at].end {
		if at > parent+1 {
			w.add(",")
		}
		w.budget -= len(nodes[at].name)
		w.quote(nodes[at].name)
		w.add(":")
		if err := w.value(at, depth+1); err != nil {
			return err
		}
	}
	w.add(closer)
	return nil
}

// list writes a class, and after it the values at some places.
func (w *keyWriter) list(class []byte, depth int, opener, closer string, places ...int) error {
	w.key = append(append(w.key, class...), opener...)
	for i, at := range places {
		if i > 0 {
			w.add(",")
		}
		if err := w.value(at, depth+1); err != nil {
			return err
		}
	}
	w.add(closer)
	return nil
}

// model returns what names the row of an Eloquent model. The relations that happened
// to be loaded are no part of that.
func (w *keyWriter) model(at int) (class []byte, id, connection int, ok bool) {
	d := w.document
	if string(d.nodes[at].text) != modelClass {
		return nil, 0, 0, false
	}
	name, hasClass := d.member(at, "class")
	id, hasID := d.member(at, "id")
	connection, hasConnection := d.member(at, "connection")
	class = d.nodes[name].text
	w.budget -= d.nodes[at].end - at + len(class)
	return class, id, connection, hasClass && hasID && hasConnection && isClass(class)
}
