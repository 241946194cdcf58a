package payload

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// maxWhereNames keeps the places of a path within one word.
const maxWhereNames = 32

// places is a set of places in a Where's names, at which its path has arrived.
type places uint64

// arrived is the place after a path's last name.
const arrived places = 1 << maxWhereNames

// A Where looks for a whole value in bodies, under a path that may begin at any depth. It
// never changes, so goroutines may share it.
type Where struct {
	names       []string // of all alternatives; none if any value counts
	first, last places   // of each alternative

	text     string // the value, without its quotes
	isString bool   // the quotes rule out true, null and 0.5
	key      []byte // the value as in a key, if it may be an array or an object
	hint     hint
}

// NewWhere prepares a search for a value under a path. Its errors repeat nothing of either.
func NewWhere(path, value string) (*Where, error) {
	w := AnyWhere(value)
	for one := range alternatives(path) {
		w.first |= 1 << len(w.names)
		for name := range strings.SplitSeq(one, ".") {
			if name == "" {
				return nil, errors.New("want a name or a path, as in orderId or order.id")
			}
			w.names = append(w.names, name)
		}
		w.last |= 1 << (len(w.names) - 1)
	}
	if len(w.names) > maxWhereNames {
		return nil, fmt.Errorf("want at most %d names in a path", maxWhereNames)
	}
	if !w.isString && isKeyOfMany(value) {
		w.key = appendValue(nil, []byte(value))
	}
	w.hint = newHint(w)
	return w, nil
}

// AnyWhere prepares a search for a value under any name.
func AnyWhere(value string) *Where {
	w := &Where{text: value}
	if s := (scanner{text: []byte(value)}); s.peek() == '"' {
		if inside := s.stringValue(); s.end() {
			w.text = string(appendUnescaped(nil, inside))
			w.isString = !isInteger([]byte(w.text))
		}
	}
	w.hint = newHint(w)
	return w
}

// isKeyOfMany reports whether a text ends as the key of an array or an object does, and
// closes each string that it opens.
func isKeyOfMany(text string) bool {
	inString := false
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			inString = !inString
		} else if inString && text[i] == '\\' {
			i++
		}
	}
	return !inString && text != "" && strings.IndexByte("]})>", text[len(text)-1]) >= 0
}

// In reports whether a body has the value. Its cost is in proportion to the body's size.
func (w *Where) In(body []byte) bool {
	if !isEncodedEnvelope(body) && !w.hint.mayBeIn(body) {
		return false
	}
	k := walk{Where: w, budget: walkBudget(body)}
	return k.inBody(body)
}

// Value returns the value, without any quotes.
func (w *Where) Value() string { return w.text }

// Explain returns the value after the name that is nearest to it in a body, as a summary has
// them, or nothing if the body lacks the value.
func (w *Where) Explain(body []byte) string {
	switch k := (walk{Where: w, budget: walkBudget(body), explains: true}); {
	case !k.inBody(body):
		return ""
	case k.name == "":
		return w.text
	default:
		return k.name + ": " + w.text
	}
}

// enter returns the places of a member, given those of what holds it.
func (w *Where) enter(from places, name []byte) (to places) {
	if len(w.names) == 0 {
		return arrived
	}
	for left := from&^arrived | w.first; left != 0; left &= left - 1 {
		switch i := bits.TrailingZeros64(uint64(left)); {
		case w.names[i] != string(name):
		case w.last&(1<<i) != 0:
			to |= arrived
		default:
			to |= 1 << (i + 1)
		}
	}
	return to
}

// isWord compares a value that is written without quotes.
func (w *Where) isWord(word []byte) bool { return !w.isString && string(word) == w.text }

// isScalar compares a serialized value that holds no other.
func (w *Where) isScalar(n *node) bool {
	switch {
	case n.kind == phpString:
		return string(n.text) == w.text
	case w.isString:
		return false
	case n.kind == phpNull:
		return w.text == "null"
	case n.kind == phpBool:
		return isTrue(n) && w.text == "true" || !isTrue(n) && w.text == "false"
	case n.kind == phpFloat: // PHP writes 5.0 as 5
		return string(n.text) == w.text || isInteger(n.text) && string(n.text) == strings.TrimSuffix(w.text, ".0")
	case n.kind == phpEnum:
		class, name, _ := bytes.Cut(n.text, []byte(":"))
		if wantedClass, wanted, ok := strings.Cut(w.text, "::"); ok {
			return string(name) == wanted && (string(class) == wantedClass || string(shortClass(class)) == wantedClass)
		}
		return string(name) == w.text
	}
	return n.kind == phpInt && string(n.text) == w.text
}
