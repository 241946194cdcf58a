package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"
)

const (
	// maxShownString keeps one long value from crowding out those after it.
	maxShownString = 2000
	maxShownBinary = 32
	// maxNesting is how often a serialized object is looked for within a string of another.
	// Each time may read the whole body again.
	maxNesting = 4
)

// JSON returns the content as JSON, or nothing if the body shows it just as well. If that
// is longer than the limit, it returns only the start.
func (c *Content) JSON(limit int) (text string, cut bool) {
	w := jsonWriter{limit: limit}
	switch {
	case len(c.object.nodes) > 0:
		w.value(&c.object, 0, 0)
	case c.nested:
		w.out = c.data
	}
	return string(shorten(w.out, limit)), len(w.out) > limit
}

// shorten cuts a text to at most limit bytes, between two characters.
func shorten(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// A jsonWriter stops soon after its limit. It follows no reference, so its work is in
// proportion to the document.
type jsonWriter struct {
	out   []byte
	limit int
}

func (w *jsonWriter) literal(text string) { w.out = append(w.out, text...) }

func (w *jsonWriter) string(text []byte) {
	quoted, _ := json.Marshal(shownString(text, maxShownString)) // a string cannot fail
	w.out = append(w.out, quoted...)
}

// shownString says what a string is, where it is too long or is not text.
func shownString(text []byte, limit int) string {
	switch {
	case !utf8.Valid(text) && len(text) > maxShownBinary:
		return fmt.Sprintf("(binary, %d bytes) % x …", len(text), text[:maxShownBinary])
	case !utf8.Valid(text):
		return fmt.Sprintf("(binary) % x", text)
	case len(text) > limit:
		return fmt.Sprintf("%s… (%d bytes)", shorten(text, limit), len(text))
	}
	return string(text)
}

func (w *jsonWriter) value(d *document, at, nesting int) {
	switch n := &d.nodes[at]; n.kind {
	case phpNull:
		w.literal("null")
	case phpBool:
		w.literal(strconv.FormatBool(isTrue(n)))
	case phpInt, phpFloat:
		if json.Valid(n.text) {
			w.out = append(w.out, n.text...)
		} else {
			w.string(n.text) // such as INF
		}
	case phpEnum:
		w.string(enumCase(n))
	case phpString:
		// Each job of a Laravel chain is a string.
		var inner document
		if nesting < maxNesting && objectClass(n.text) != nil && inner.parse(n.text) == nil {
			w.value(&inner, 0, nesting+1)
		} else {
			w.string(n.text)
		}
	case phpReference, phpLostReference:
		w.string(referenceNote(d, n))
	case phpArray, phpObject, phpWrapper, phpOpaque:
		w.members(d, at, nesting)
	}
}

func isTrue(n *node) bool { return string(n.text) == "1" }

func enumCase(n *node) []byte { return bytes.Replace(n.text, []byte(":"), []byte("::"), 1) }

func referenceNote(d *document, n *node) []byte {
	if name := d.nodes[n.target].name; n.kind == phpReference && len(name) > 0 {
		return fmt.Appendf(nil, "(the same as %s)", shorten(name, maxShownString))
	}
	return []byte("(a reference)")
}

func (w *jsonWriter) members(d *document, parent, nesting int) {
	kind, list := d.nodes[parent].kind, d.isList(parent)
	opener, separator, closer := "{", "", "}"
	if list {
		opener, closer = "[", "]"
	}
	if w.literal(opener); kind != phpArray {
		w.literal(`"(class)":`)
		w.string(d.nodes[parent].text)
		separator = ","
	}
	for at := range d.children(parent) {
		if len(w.out) > w.limit {
			return
		}
		w.literal(separator)
		switch {
		case kind == phpWrapper, kind == phpOpaque:
			w.literal(`"(data)":`)
		case !list:
			w.string(d.nodes[at].name)
			w.literal(":")
		}
		w.value(d, at, nesting)
		separator = ","
	}
	w.literal(closer)
}

// isList reports whether a value is an array whose keys count up from zero.
func (d *document) isList(parent int) bool {
	index := 0
	for at := range d.children(parent) {
		if string(d.nodes[at].name) != strconv.Itoa(index) {
			return false
		}
		index++
	}
	return d.nodes[parent].kind == phpArray
}
