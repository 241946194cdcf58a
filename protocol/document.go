package protocol

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Document builds the YAML of an OK reply. Its zero value is empty, and it
// is empty again after AppendTo.
type Document struct {
	text []byte
}

const (
	documentStart = "---\n"
	maxKeptText   = 64 << 10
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

// Item adds a list entry. It is never quoted, since clients take it as it stands.
func (d *Document) Item(value string) {
	d.text = append(append(append(d.text, "- "...), value...), '\n')
}

// Help adds a list of the commands.
func (d *Document) Help() {
	for _, s := range grammar[Put:] {
		usage := s.word
		for _, arg := range s.args {
			usage += " " + string(arg)
		}
		d.Item(fmt.Sprintf("%-38s # %s", usage, s.about))
	}
}

// AppendTo adds the whole reply to dst.
func (d *Document) AppendTo(dst []byte) []byte {
	dst = OK.Append(dst, uint64(len(documentStart)+len(d.text)))
	dst = append(append(append(dst, documentStart...), d.text...), CRLF...)
	if d.text = d.text[:0]; cap(d.text) > maxKeptText {
		d.text = nil
	}
	return dst
}

func (d *Document) key(key string) {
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
