package protocol

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// A Document builds the YAML of an OK reply. Its zero value is empty, and it
// is empty again after AppendTo.
type Document struct {
	text   []byte
	indent string // the prefix of the next key, within a list of entries
}

const (
	documentStart = "---\n"
	maxKeptText   = 512 << 10 // enough for a page of 1,000 jobs
	// cursorSeparator is a letter, so that YAML takes a cursor for a string.
	cursorSeparator = 'c'
)

// Number adds a key with a number.
func (d *Document) Number(key string, value uint64) {
	d.key(key)
	d.text = append(strconv.AppendUint(d.text, value, 10), '\n')
}

// Text adds a key with a string, quoted only if YAML would misread it. Some
// clients parse YAML and others split lines, and this suits both.
func (d *Document) Text(key, value string) {
	if plain(value) {
		d.Literal(key, value)
		return
	}
	d.key(key)
	d.text = append(strconv.AppendQuoteToASCII(d.text, value), '\n')
}

// Literal adds a key with a value that is YAML already.
func (d *Document) Literal(key, value string) {
	d.key(key)
	d.text = append(append(d.text, value...), '\n')
}

// Texts adds a key with a list of strings.
func (d *Document) Texts(key string, values iter.Seq[string]) {
	d.key(key)
	d.text = append(d.text, '[')
	for value := range values {
		d.text = strconv.AppendQuoteToASCII(d.comma(), value)
	}
	d.text = append(d.text, "]\n"...)
}

// Numbers adds a key with a list of numbers.
func (d *Document) Numbers(key string, values []uint64) {
	d.key(key)
	d.text = append(d.text, '[')
	for _, value := range values {
		d.text = strconv.AppendUint(d.comma(), value, 10)
	}
	d.text = append(d.text, "]\n"...)
}

func (d *Document) comma() []byte {
	if d.text[len(d.text)-1] == '[' {
		return d.text
	}
	return append(d.text, ", "...)
}

// Cursor adds the key "cursor", which a client passes back to continue a list of jobs.
func (d *Document) Cursor(cursor [2]uint64) {
	d.key("cursor")
	d.text = append(strconv.AppendUint(d.text, cursor[0], 10), cursorSeparator)
	d.text = append(strconv.AppendUint(d.text, cursor[1], 10), '\n')
}

// Entry starts a list entry, which the keys that follow belong to.
func (d *Document) Entry() { d.indent = "- " }

// EndEntries ends a document of entries, which is a list even if it has none.
func (d *Document) EndEntries() {
	if len(d.text) == 0 {
		d.text = append(d.text, "[]\n"...)
	}
}

// Len returns the number of bytes so far.
func (d *Document) Len() int { return len(d.text) }

// Item adds a list entry. It is never quoted, since clients take it as it stands.
func (d *Document) Item(value string) {
	d.text = append(append(append(d.text, "- "...), value...), '\n')
}

// AppendTo adds the whole reply to dst.
func (d *Document) AppendTo(dst []byte) []byte {
	dst = OK.Append(dst, uint64(len(documentStart)+len(d.text)))
	dst = append(append(append(dst, documentStart...), d.text...), CRLF...)
	if d.text, d.indent = d.text[:0], ""; cap(d.text) > maxKeptText {
		d.text = nil
	}
	return dst
}

func (d *Document) key(key string) {
	if d.indent != "" {
		d.text, d.indent = append(d.text, d.indent...), "  "
	}
	d.text = append(append(d.text, key...), ": "...)
}

// numeric matches what YAML 1.1 or 1.2 reads as a number, a time or a date.
var numeric = regexp.MustCompile(`(?i)^(?:[-+]?(?:` +
	`0x[0-9a-f_]+|0o[0-7_]+|0b[01_]+|\.inf|\.nan|` +
	`(?:\d[\d_]*(?::[0-5]?\d)*(?:\.[\d_]*)?|\.[\d_]+)(?:e[-+]?\d+)?)|` +
	`\d{4}-\d\d?-\d\d?(?:[t ].*)?)$`)

// plain reports whether YAML reads s, unquoted, as that very string.
func plain(s string) bool {
	if s == "" || strings.IndexByte("-?:,[]{}#&*!|>'\"%@`~=< ", s[0]) >= 0 || s[len(s)-1] == ' ' {
		return false
	}
	for i := range len(s) {
		switch b := s[i]; {
		case b < ' ' || b > '~',
			b == '#' && s[i-1] == ' ',
			b == ':' && (i+1 == len(s) || s[i+1] == ' '):
			return false
		}
	}
	if s[0] <= '9' {
		return !numeric.MatchString(s)
	}
	for _, word := range [...]string{"null", "true", "false", "yes", "no", "on", "off"} {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return false
		}
	}
	return true
}
