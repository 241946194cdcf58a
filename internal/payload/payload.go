// Package payload finds the value at a path in a job's body, and makes a key of it.
//
// A path is names with dots between them. It follows the fields of a JSON body, and
// goes on into a string that holds a PHP-serialized value or Symfony Messenger's
// envelope. There a name is a property of any visibility, or an array's key.
//
// The nodes of a cluster must agree on which keys are equal. A change to that, or to
// any limit in this package, needs a new feature level.
package payload

import (
	"bytes"
	"errors"
	"strings"
	"sync"
)

// Reach says how far a path may go.
type Reach uint8

const (
	// JSONOnly ends a path at a string, as the first release does.
	JSONOnly Reach = iota
	// IntoPHP lets a path go on into a serialized value.
	IntoPHP
)

// separator stands between the values of a key. No value's text has a line break.
const separator = '\n'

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
	errOpaque        = errors.New("is serialized in its class's own format")
	errJSONArray     = errors.New("is a JSON array, which a path cannot enter")
	errNotSerialized = errors.New("is a string that holds no whole PHP-serialized value; it may be encrypted")
	errTooDeep       = errors.New("is nested too deeply, or contains itself")
	errTooLarge      = errors.New("holds too many values")
	errReference     = errors.New("has a reference that a class's own format makes impossible to follow")
)

// AppendKey appends the key that some paths find in a body. Two keys are equal if
// each path finds the same value in both bodies, or none in both.
//
// A body has no key if no path finds a value. It also has none if any path leads to
// something unreadable, since two encrypted jobs must not count as equal in that path.
// AppendKey then appends nothing.
func AppendKey(dst, body []byte, paths []string, reach Reach) (_ []byte, found bool) {
	f := finders.Get().(*finder)
	defer f.release()
	key := dst
	for i, path := range paths {
		if i > 0 {
			key = append(key, separator)
		}
		value, _, err := f.find(body, path, reach)
		if err == nil {
			key, found = append(key, value...), true
		} else if _, missing := errors.AsType[missingError](err); !missing {
			return dst, false
		}
	}
	if !found {
		return dst, false
	}
	return key, true
}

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
}

var finders = sync.Pool{New: func() any { return new(finder) }}

// release keeps the buffers for another search, unless a huge body has grown them.
func (f *finder) release() {
	const maxKept = 256 << 10
	if cap(f.text)+f.compact.Cap()+cap(f.writer.key) <= maxKept {
		finders.Put(f)
	}
}

// A stop is where a path has ended without a value.
type stop struct {
	cursor
	object []byte // the JSON object there, if it is one
	node   int    // or else the place in the finder's document
}

// find returns the text of the value at a path. It is valid until the next call.
func (f *finder) find(body []byte, path string, reach Reach) ([]byte, stop, error) {
	value, c, ok := followJSON(body, cursor{path: path})
	switch {
	case !ok:
		return nil, stop{cursor: cursor{path: path}}, errNotJSON
	case value[0] == 'n':
		return nil, stop{cursor: c}, errNull
	case c.done():
		return compactJSON(&f.compact, value), stop{}, nil
	case value[0] == '{':
		return nil, stop{cursor: c, object: value}, errNoMember
	case value[0] == '[' && len(bytes.TrimSpace(value[1:])) > len("]"): // PHP writes an empty map as []
		return nil, stop{cursor: c}, errJSONArray
	case value[0] != '"' || c.at == 0 || reach == JSONOnly:
		return nil, stop{cursor: c}, errNoMembers
	}
	f.text = appendUnescaped(f.text[:0], value[1:len(value)-1])
	serialized, _ := openEnvelope(f.text)
	return f.findSerialized(serialized, c)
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
