package payload

import (
	"bytes"
	"strconv"
)

// maxWrappings is how often a value is looked for within a string of another. A job of a
// Laravel chain is at the second level, and JSON in one of its properties at the third.
const maxWrappings = 5

// stackTrace is the property in which Symfony keeps the lines and arguments of a failure's
// stack. They are no values of the message.
const stackTrace = "flattenException"

// A walk takes a Where through the values of one body.
type walk struct {
	*Where
	// budget is for what is visited more than once, which references and keys could
	// otherwise make exponential.
	budget int

	explains bool
	name     string // that is nearest to what it has found, if it explains
}

func walkBudget(body []byte) int { return 8*len(body) + 4096 }

func (k *walk) inBody(body []byte) bool {
	if len(k.names) == 0 {
		return k.inText(bytes.TrimSpace(body), arrived, 0)
	}
	return k.inText(bytes.TrimSpace(body), 0, 0)
}

// foundUnder is called for each name on the way back from the value.
func (k *walk) foundUnder(name []byte) {
	if k.explains && k.name == "" && !isInteger(name) {
		k.name = shownString(name, maxSummaryValue)
	}
}

// inText goes through a body, or a string within one, if that is JSON or serialized.
func (k *walk) inText(text []byte, at places, wrappings int) bool {
	if wrappings > maxWrappings || !mayHoldValues(text) {
		return false
	}
	f := finders.Get().(*finder)
	defer f.release()
	if text[0] == '{' || text[0] == '[' {
		s := scanner{text: text}
		return k.inJSON(f, &s, at, wrappings) && isJSON(text)
	}
	if isEnvelope(text) {
		if text = f.openCopy(text); !k.hint.mayBeIn(text) {
			return false
		}
	}
	return f.document.parse(text) == nil && k.inNode(f, 0, at, wrappings, 0)
}

// mayHoldValues judges by the first bytes, which no escaping changes.
func mayHoldValues(text []byte) bool {
	return len(text) > 2 && (text[0] == '{' || text[0] == '[' || text[1] == ':' || bytes.HasPrefix(text, []byte(base64EnvelopeStart)))
}

// inJSON reads a value, unless it finds what it looks for.
func (k *walk) inJSON(f *finder, s *scanner, at places, wrappings int) bool {
	first, wanted := s.peek(), at&arrived != 0
	if wanted && (first == '{' || first == '[') && k.isKeyOfJSON(f, *s) {
		return true
	}
	switch first {
	case '{':
		for more := s.open('}'); more; more = s.more('}') {
			written, plain := s.fieldName()
			name := written
			if !plain {
				name = f.unescape(name)
			}
			if string(name) == stackTrace {
				s.skipValue()
			} else if k.inJSON(f, s, k.enter(at, name), wrappings) {
				k.foundUnder(written)
				return true
			}
		}
	case '[':
		var digits [20]byte
		for i, more := int64(0), s.open(']'); more; i, more = i+1, s.more(']') {
			if k.inJSON(f, s, k.enter(at, strconv.AppendInt(digits[:0], i, 10))|at, wrappings) {
				return true
			}
		}
	case '"':
		if inside := s.stringValue(); wanted || mayHoldValues(inside) {
			text := f.unescape(inside)
			return wanted && string(text) == k.text || k.inText(text, at, wrappings+1)
		}
	default:
		return k.isWord(s.value()) && wanted
	}
	return false
}

// inNode goes through a value of the finder's document.
func (k *walk) inNode(f *finder, i int, at places, wrappings, depth int) bool {
	d := &f.document
	n, wanted := &d.nodes[i], at&arrived != 0
	switch n.kind {
	case phpReference: // under its own name, the target is visited where it stands
		return at != 0 && len(k.names) > 0 && depth < maxDepth && k.isReferredTo(f, n.target, at, wrappings, depth)
	case phpArray, phpObject, phpWrapper, phpOpaque:
		if wanted && k.isKeyOfNode(f, i) {
			return true
		}
	default:
		return wanted && k.isScalar(n) || n.kind == phpString && k.inText(n.text, at, wrappings+1)
	}
	for child := i + 1; child < n.end; child = d.nodes[child].end {
		if name := d.nodes[child].name; string(name) != stackTrace && k.inNode(f, child, k.enterNode(n, at, name), wrappings, depth+1) {
			if string(n.text) != modelClass {
				k.foundUnder(name)
			}
			return true
		}
	}
	return false
}

// isReferredTo pays for a second visit in advance.
func (k *walk) isReferredTo(f *finder, target int, at places, wrappings, depth int) bool {
	nodes := f.document.nodes
	for i := target; i < nodes[target].end && k.budget >= 0; i++ {
		k.budget -= 1 + len(nodes[i].text)
	}
	return k.budget >= 0 && k.inNode(f, target, at, wrappings, depth+1)
}

// enterNode lets a list's name stand for each element, and a model's for its id.
func (k *walk) enterNode(parent *node, at places, name []byte) places {
	switch {
	case parent.kind == phpWrapper, parent.kind == phpOpaque:
		return at
	case parent.kind == phpArray && isInteger(name):
		return k.enter(at, name) | at
	case string(name) == "id" && string(parent.text) == modelClass:
		return k.enter(at, name) | at&arrived
	}
	return k.enter(at, name)
}

func (k *walk) isKeyOfJSON(f *finder, s scanner) bool {
	if k.key == nil || k.budget < 0 {
		return false
	}
	value := s.value()
	k.budget -= len(value)
	return !s.failed && k.isKey(f, compactJSON(&f.compact, value))
}

func (k *walk) isKeyOfNode(f *finder, i int) bool {
	if k.key == nil || k.budget < 0 {
		return false
	}
	key, err := f.writer.write(&f.document, i)
	k.budget -= len(key)
	return err == nil && k.isKey(f, key)
}

func (k *walk) isKey(f *finder, value []byte) bool {
	f.identity = appendValue(f.identity[:0], value)
	return bytes.Equal(f.identity, k.key)
}
