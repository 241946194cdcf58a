package payload

import "bytes"

// The limits of one serialized value.
const (
	maxDepth  = 256
	maxValues = 100_000
)

// A kind is the type of a serialized value. The comments show how PHP writes each.
type kind uint8

const (
	phpNull          kind = iota // N;
	phpBool                      // b:1;
	phpInt                       // i:-7;
	phpFloat                     // d:0.5;
	phpString                    // s:2:"hi";
	phpEnum                      // E:11:"Suit:Hearts";
	phpArray                     // a:1:{i:0;N;}
	phpObject                    // O:3:"Job":1:{s:2:"id";i:7;}
	phpWrapper                   // C:3:"Job":4:{i:7;}, whose class has written one serialized value
	phpOpaque                    // C:3:"Job":2:{hi}, whose class has written anything else
	phpReference                 // r:2; or R:2;
	phpLostReference             // a reference to a value whose number is not known
)

// A node is one value. The values within it follow it in its document.
type node struct {
	kind   kind
	name   []byte // its key or property, without the property's scope
	text   []byte // a scalar as it is written, a string's content, or a class
	end    int    // the place of the first node that is not within it
	target int    // the place of what a reference refers to, which is no reference
}

// class returns nil for a node that is no object.
func (n node) class() []byte {
	if n.kind != phpObject {
		return nil
	}
	return n.text
}

// A document is a parsed value, which is its first node. It points into its text.
type document struct {
	nodes []node
	// numbered has the places of the values in the order in which references count them.
	// A class's own format may hide values, so the list ends at the first opaque one.
	numbered    []int
	countIsLost bool

	size int
	rest []byte // what has yet to be parsed
	err  error
}

// parse reads a text that is exactly one serialized value.
func (d *document) parse(text []byte) error {
	*d = document{nodes: d.nodes[:0], numbered: d.numbered[:0], size: len(text), rest: text}
	if d.value(nil, 0); len(d.rest) > 0 {
		d.fail(errNotSerialized)
	}
	return d.err
}

// member returns the place of an array's or an object's member. Of two with one name the
// last counts, which is a class's own property rather than its parent's private one.
func (d *document) member(parent int, name string) (at int, ok bool) {
	for i := parent + 1; i < d.nodes[parent].end; i = d.nodes[i].end {
		if string(d.nodes[i].name) == name {
			at, ok = i, true
		}
	}
	return at, ok
}

// nodeAt returns the value that some names lead to from the first, or a null.
func (d *document) nodeAt(names ...string) node { return d.nodeBelow(0, names...) }

// nodeBelow is nodeAt from any value.
func (d *document) nodeBelow(at int, names ...string) node {
	for _, name := range names {
		member, ok := d.member(at, name)
		if !ok {
			return node{}
		}
		at = d.resolve(member)
	}
	return d.nodes[at]
}

// resolve follows a reference. It returns the place of any other value as it is.
func (d *document) resolve(at int) int {
	if d.nodes[at].kind == phpReference {
		return d.nodes[at].target
	}
	return at
}

func (d *document) value(name []byte, depth int) {
	at := len(d.nodes)
	switch {
	case depth > maxDepth:
		d.fail(errTooDeep)
	case at >= maxValues:
		d.fail(errTooLarge)
	}
	tag := d.tag()
	d.nodes = append(d.nodes, node{name: name})
	if tag != 'R' && tag != 'r' {
		d.count(at)
	}
	var k kind
	var text []byte
	switch tag {
	case 'N':
	case 'b':
		k, text = phpBool, d.scalar(&boolBytes)
	case 'i':
		k, text = phpInt, d.scalar(&intBytes)
	case 'd':
		k, text = phpFloat, d.scalar(&floatBytes)
	case 's':
		k, text = phpString, d.quoted(';')
	case 'E':
		k, text = phpEnum, d.quoted(';')
		if class, name, _ := bytes.Cut(text, []byte(":")); !isClass(class) || !isClass(name) {
			d.fail(errNotSerialized)
		}
	case 'a':
		k = phpArray
		d.members(k, depth)
	case 'O':
		k, text = phpObject, d.class()
		d.members(k, depth)
	case 'C':
		text = d.class()
		k = d.custom(depth)
	case 'r', 'R':
		if k, d.nodes[at].target = d.reference(); tag == 'r' {
			d.count(d.nodes[at].target)
		}
	default:
		d.fail(errNotSerialized)
	}
	n := &d.nodes[at]
	n.kind, n.text, n.end = k, text, len(d.nodes)
}

// count gives a value the next number.
func (d *document) count(at int) {
	if !d.countIsLost {
		d.numbered = append(d.numbered, at)
	}
}

func (d *document) reference() (_ kind, target int) {
	switch number := d.number(';'); {
	case number >= 1 && number <= len(d.numbered):
		return phpReference, d.numbered[number-1]
	case !d.countIsLost:
		d.fail(errNotSerialized)
	}
	return phpLostReference, 0
}

func (d *document) members(of kind, depth int) {
	count := d.number(':')
	for d.expect('{'); count > 0 && d.err == nil; count-- {
		var name []byte
		switch d.tag() {
		case 'i':
			name = d.scalar(&intBytes)
		case 's':
			// A protected or private property begins with its scope, between two NULs.
			if name = d.quoted(';'); of == phpObject && len(name) > 0 && name[0] == 0 {
				name = name[bytes.IndexByte(name[1:], 0)+2:]
			}
		default:
			d.fail(errNotSerialized)
		}
		d.value(name, depth+1)
	}
	d.expect('}')
}

// custom reads what a class has written by itself, as the one node within it. If that
// is a serialized value, PHP has numbered its parts along with the others.
func (d *document) custom(depth int) kind {
	data := d.enclosed('{', '}')
	if d.err != nil {
		return phpOpaque
	}
	rest, at, counted := d.rest, len(d.nodes), len(d.numbered)
	d.rest = data
	d.value(nil, depth+1)
	isOneValue := d.err == nil && len(d.rest) == 0
	if d.rest, d.err = rest, nil; isOneValue {
		return phpWrapper
	}
	d.nodes = append(d.nodes[:at], node{kind: phpString, text: data, end: at + 1})
	d.numbered, d.countIsLost = d.numbered[:counted], true
	return phpOpaque
}
