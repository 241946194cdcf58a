package payload

import "bytes"

// Class returns the class of the serialized object that a text begins with, or "".
func Class(serialized []byte) string {
	d := document{rest: serialized}
	if tag := d.tag(); tag != 'O' && tag != 'C' {
		return ""
	}
	class := d.class()
	d.number(':')
	if d.expect('{'); d.err != nil {
		return ""
	}
	return string(class)
}

// MessageClass returns the class of the message in Symfony Messenger's envelope, or "".
func MessageClass(envelope string) string {
	var d document
	serialized, ok := openEnvelope([]byte(envelope))
	if !ok || d.parse(serialized) != nil {
		return ""
	}
	at, ok := d.member(0, "message")
	switch n := d.nodes[d.resolve(at)]; {
	case !ok:
		return ""
	case n.kind == phpObject, n.kind == phpWrapper, n.kind == phpOpaque, n.kind == phpEnum:
		class, _, _ := bytes.Cut(n.text, []byte(":")) // an enum's case follows its class
		return string(class)
	}
	return ""
}
