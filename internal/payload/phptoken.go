package payload

// A byteSet has the bytes that a token may consist of.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

var (
	boolBytes  = setOf("01")
	digitBytes = setOf("0123456789")
	intBytes   = setOf("-0123456789")
	floatBytes = setOf("-0123456789.E+INFA") // with INF and NAN
	classBytes = func() byteSet {
		set := setOf(`\_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ`)
		for b := 0x80; b < len(set); b++ {
			set[b] = true
		}
		return set
	}()
)

// span returns how many bytes at the start of a text are in the set.
func (set *byteSet) span(text []byte) int {
	for i, b := range text {
		if !set[b] {
			return i
		}
	}
	return len(text)
}

func isClass(name []byte) bool { return len(name) > 0 && classBytes.span(name) == len(name) }

// fail keeps the first error, and leaves nothing to parse.
func (d *document) fail(err error) {
	if d.rest = nil; d.err == nil {
		d.err = err
	}
}

func (d *document) expect(b byte) {
	if len(d.rest) > 0 && d.rest[0] == b {
		d.rest = d.rest[1:]
	} else {
		d.fail(errNotSerialized)
	}
}

// tag reads the letter that a value begins with, and the mark after it.
func (d *document) tag() byte {
	if r := d.rest; len(r) >= 2 && (r[0] != 'N' && r[1] == ':' || r[0] == 'N' && r[1] == ';') {
		d.rest = r[2:]
		return r[0]
	}
	d.fail(errNotSerialized)
	return 0
}

// scalar reads a value's text and its semicolon.
func (d *document) scalar(set *byteSet) []byte {
	text := d.rest[:set.span(d.rest)]
	if d.rest = d.rest[len(text):]; len(text) == 0 {
		d.fail(errNotSerialized)
	}
	d.expect(';')
	return text
}

// number reads a length, a count or a reference, and the mark after it.
func (d *document) number(end byte) (n int) {
	const maxDigits = 9 // so that it fits an int of 32 bits
	rest, i := d.rest, 0
	for ; i < len(rest) && i < maxDigits && isDigit(rest[i]); i++ {
		n = 10*n + int(rest[i]-'0')
	}
	if i == 0 || i == len(rest) || rest[i] != end {
		d.fail(errNotSerialized)
		return 0
	}
	d.rest = rest[i+1:]
	return n
}

// enclosed reads a length, and that many bytes between two marks.
func (d *document) enclosed(opener, closer byte) []byte {
	n := d.number(':')
	rest := d.rest
	if len(rest) < n+2 || rest[0] != opener || rest[n+1] != closer {
		d.fail(errNotSerialized)
		return nil
	}
	d.rest = rest[n+2:]
	return rest[1 : n+1]
}

func (d *document) quoted(end byte) []byte {
	text := d.enclosed('"', '"')
	d.expect(end)
	return text
}

func (d *document) class() []byte {
	name := d.quoted(':')
	if !isClass(name) {
		d.fail(errNotSerialized)
	}
	return name
}
