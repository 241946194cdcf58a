// Package payload reads what a job's body says: the value at a path, the job's class, its
// group, and what makes another job its duplicate. All knowledge of frameworks is here.
//
// A path is names with dots between them. It follows the fields and elements of a JSON
// body, and goes on into a string that holds a PHP-serialized value or Symfony Messenger's
// envelope. There a name is a property of any visibility, or an array's key. The body may
// itself be such a value.
//
// The nodes of a cluster must agree on which keys are equal. A change to that, or to
// any limit in this package, needs a new feature level.
package payload

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"sync"
)

// Level is the feature level that last changed how bodies are read. Functions that take a
// level follow the rules in level2.go below it.
const Level = 3

// A missingError says that a body has no value at a path. Like the errors below, its
// text follows the place where the path stops.
type missingError string

func (e missingError) Error() string { return string(e) }

const (
	errNull      missingError = "is null"
	errNoMember  missingError = "has no"
	errNoMembers missingError = "has no fields"
)

// With these errors, a body may have a value that cannot be read.
var (
	errNotJSON       = errors.New("is not JSON")
	errDamaged       = errors.New("is cut short or damaged")
	errOpaque        = errors.New("is serialized in its class's own format")
	errNotSerialized = errors.New("is a string that holds no whole PHP-serialized value; it may be encrypted")
	errTooDeep       = errors.New("is nested too deeply, or contains itself")
	errTooLarge      = errors.New("holds too many values")
	errReference     = errors.New("has a reference that a class's own format makes impossible to follow")
)

// A cursor is a place in a path.
type cursor struct {
	path string
	at   int // where the next name begins
}

func (c cursor) done() bool { return c.at > len(c.path) }

// next returns the next name, and the place after it.
func (c cursor) next() (name string, after cursor) {
	name = c.path[c.at:]
	if dot := strings.IndexByte(name, '.'); dot >= 0 {
		name = name[:dot]
	}
	return name, cursor{c.path, c.at + len(name) + 1}
}

// A finder holds the buffers of a search, so that the next one allocates nothing.
type finder struct {
	text     []byte // a JSON string, without its escapes
	compact  bytes.Buffer
	document document
	writer   keyWriter
	identity []byte // what Identify hashes
}

var finders = sync.Pool{New: func() any { return new(finder) }}

// release keeps the buffers for another search, unless a huge body has grown them.
func (f *finder) release() {
	const maxKept = 256 << 10
	if cap(f.text)+f.compact.Cap()+cap(f.writer.key)+cap(f.identity) <= maxKept {
		finders.Put(f)
	}
}

// A stop is where a path has ended without a value.
type stop struct {
	cursor
	object []byte // the JSON object or array there, if it is one
	node   int    // or else the place in the finder's document
}

// find returns the text of the value at a path. It is valid until the next call.
func (f *finder) find(body []byte, path string) ([]byte, stop, error) {
	value, c, ok := followJSON(body, cursor{path: path})
	if !ok {
		return f.findInSerializedBody(body, cursor{path: path})
	}
	for value[0] == '[' && !c.done() {
		name, after := c.next()
		next := element(value, name)
		if next == nil {
			break
		}
		value, c, _ = followJSON(next, after)
	}
	switch {
	case value[0] == 'n':
		return nil, stop{cursor: c}, errNull
	case value[0] == '"' && c.at > 0 && (!c.done() || strings.HasPrefix(path, laravelContext)):
		return f.findInString(value, c)
	case c.done():
		return compactJSON(&f.compact, value), stop{}, nil
	case value[0] == '{', value[0] == '[' && !isEmptyArray(value):
		return nil, stop{cursor: c, object: value}, errNoMember
	}
	return nil, stop{cursor: c}, errNoMembers
}

// element returns the element of a valid JSON array that a name such as 0 stands for, or nil.
func element(array []byte, name string) []byte {
	index, err := strconv.Atoi(name)
	if err != nil || !isInteger([]byte(name)) {
		return nil
	}
	s := scanner{text: array}
	for more := s.open(']'); more; more = s.more(']') {
		if value := s.value(); index == 0 {
			return value
		}
		index--
	}
	return nil
}

// isEmptyArray is also true of an empty map, as PHP writes it.
func isEmptyArray(array []byte) bool { return len(bytes.TrimSpace(array[1:])) == len("]") }

func (f *finder) findInString(quoted []byte, c cursor) ([]byte, stop, error) {
	serialized, _ := openEnvelope(f.unescape(quoted[1 : len(quoted)-1]))
	return f.findSerialized(serialized, c)
}

// findInSerializedBody allows for a line break after the value, as PHP does.
func (f *finder) findInSerializedBody(body []byte, c cursor) ([]byte, stop, error) {
	f.text = append(f.text[:0], bytes.TrimRight(body, " \t\r\n")...)
	serialized, _ := openEnvelope(f.text)
	if d := (document{rest: serialized}); !strings.ContainsRune("aOC", rune(d.tag())) {
		return nil, stop{cursor: c}, errNotJSON
	}
	value, at, err := f.findSerialized(serialized, c)
	if at.at == 0 && errors.Is(err, errNotSerialized) {
		err = errDamaged
	}
	return value, at, err
}

func (f *finder) findSerialized(serialized []byte, c cursor) ([]byte, stop, error) {
	d := &f.document
	at, err := 0, d.parse(serialized)
	for err == nil {
		switch n := &d.nodes[at]; {
		case n.kind == phpNull:
			err = errNull
		case n.kind == phpLostReference:
			err = errReference
		case n.kind == phpReference:
			at = n.target
		case c.done():
			key, err := f.writer.write(d, at)
			return key, stop{cursor: c}, err
		case n.kind == phpString: // as each job of a Laravel chain is
			at, err = 0, d.parse(n.text)
		case n.kind == phpWrapper:
			if at++; d.nodes[at].kind == phpReference { // it may refer to the wrapper itself
				err = errReference
			}
		case n.kind == phpArray, n.kind == phpObject:
			name, after := c.next()
			member, ok := d.member(at, name)
			if !ok {
				return nil, stop{cursor: c, node: at}, errNoMember
			}
			at, c = member, after
		case n.kind == phpOpaque:
			err = errOpaque
		default:
			err = errNoMembers
		}
	}
	return nil, stop{cursor: c}, err
}
