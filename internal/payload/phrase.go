package payload

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxEscapings is how many times over a phrase may have been escaped. Symfony's envelope
// is escaped twice, and JSON within its message a third time.
const maxEscapings = 3

// A Phrase is plain text to look for in bodies, where it may have been escaped.
type Phrase struct {
	text []byte
	// These two rule most bodies out without unescaping them.
	pieces [][]byte // the runs of characters that have no short escape, longest first
	units  []uint16 // of UTF-16, for those characters and the backslash
}

// NewPhrase prepares a search for a text.
func NewPhrase(text string) Phrase {
	p := Phrase{text: []byte(text), units: []uint16{'\\'}}
	p.pieces = bytes.FieldsFunc(p.text, func(r rune) bool { return r < ' ' || strings.ContainsRune(`"'/\`, r) })
	for _, piece := range p.pieces {
		p.units = append(p.units, utf16.Encode(bytes.Runes(piece))...)
	}
	slices.Sort(p.units)
	p.units = slices.Compact(p.units)
	slices.SortStableFunc(p.pieces, func(a, b []byte) int { return len(b) - len(a) })
	const enough = 3
	p.pieces = p.pieces[:min(len(p.pieces), enough)]
	return p
}

// In reports whether a body has the phrase, as it is or escaped by JSON or addslashes.
//
// A match does not begin or end within an escape of a body that is JSON: "name" is not
// in "\name". Elsewhere a backslash may be just that, so this holds only for \uXXXX.
func (p *Phrase) In(body []byte) bool {
	encoded := bytes.HasPrefix(body, []byte(base64EnvelopeInJSON))
	if !encoded && !p.mayBeIn(body) {
		return false
	}
	if p.standsIn(body, false) && (p.standsIn(body, true) || !isJSON(body)) {
		return true
	}
	f := finders.Get().(*finder)
	defer f.release()
	f.text = append(f.text[:0], body...)
	if p.isEscapedIn(f.text) {
		return true
	}
	if encoded {
		serialized, ok := openEnvelope(f.unescape(readClassFields(body).body))
		return ok && (p.standsIn(serialized, false) || p.isEscapedIn(serialized))
	}
	return false
}

func isJSON(body []byte) bool {
	_, _, ok := followJSON(body, cursor{})
	return ok
}

// mayBeIn is false only if no unescaping could bring the phrase out.
func (p *Phrase) mayBeIn(body []byte) bool {
	return !slices.ContainsFunc(p.pieces, func(piece []byte) bool { return !bytes.Contains(body, piece) }) || p.hasUnitIn(body)
}

// hasUnitIn reports whether a body has one of the phrase's characters as \uXXXX.
func (p *Phrase) hasUnitIn(body []byte) bool {
	for at := 1; at < len(body); at++ {
		i := bytes.IndexByte(body[at:], 'u') // which is rarer in a job than the backslash
		if i < 0 {
			break
		}
		if at += i; body[at-1] == '\\' {
			if _, found := slices.BinarySearch(p.units, uint16(codeUnit(body[at-1:]))); found {
				return true
			}
		}
	}
	return false
}

// isEscapedIn overwrites the text.
func (p *Phrase) isEscapedIn(text []byte) bool {
	for range maxEscapings {
		size := len(text)
		if text = unescapeInPlace(text); len(text) == size {
			break
		}
		if p.standsIn(text, false) {
			return true
		}
	}
	return false
}

// standsIn reports whether a text has the phrase byte for byte, without cutting an escape.
func (p *Phrase) standsIn(text []byte, isJSON bool) bool {
	start := escapeWalker{text: text, isJSON: isJSON}
	end := start
	for at := 0; ; at++ {
		i := bytes.Index(text[at:], p.text)
		if i < 0 {
			return false
		}
		if at += i; !start.cuts(at) && !end.cuts(at+len(p.text)) {
			return true
		}
	}
}

// An escapeWalker goes through a text once, from one escape to the next.
type escapeWalker struct {
	text   []byte
	isJSON bool
	at     int  // it has read the escapes that begin before this place
	whole  bool // the last of them must not be cut
}

// cuts reports whether a place is within an escape. The places must not go back.
func (w *escapeWalker) cuts(place int) bool {
	for w.at < place {
		i := bytes.IndexByte(w.text[w.at:place], '\\')
		if i < 0 {
			w.at = place
			break
		}
		escape := w.text[w.at+i:]
		_, size := readEscape(escape)
		if codeUnit(escape[1:]) >= 0 { // it has been escaped again
			size = len(`\\u0000`)
		}
		w.at, w.whole = w.at+i+size, w.isJSON || size > len(`\n`)
	}
	return w.at > place && w.whole
}

// readEscape reads a text that begins with a backslash. If that begins no escape, it
// stands for itself.
func readEscape(text []byte) (r rune, size int) {
	const shortSize, unitSize = len(`\n`), len(`\u0000`)
	switch {
	case len(text) < shortSize:
	case escapes[text[1]] != 0:
		return rune(escapes[text[1]]), shortSize
	case text[1] == '0': // this and the next are from addslashes
		return 0, shortSize
	case text[1] == '\'':
		return '\'', shortSize
	}
	if r = codeUnit(text); r < 0 {
		return '\\', 1
	}
	if utf16.IsSurrogate(r) {
		if r = utf16.DecodeRune(r, codeUnit(text[unitSize:])); r != utf8.RuneError {
			return r, 2 * unitSize
		}
	}
	return r, unitSize
}

// unescapeInPlace undoes one escaping of any text. No character is longer than its escape.
func unescapeInPlace(text []byte) []byte {
	n := 0
	for rest := text; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return text[:n+copy(text[n:], rest)]
		}
		n += copy(text[n:], rest[:i])
		r, size := readEscape(rest[i:])
		rest, n = rest[i+size:], n+utf8.EncodeRune(text[n:], r)
	}
}
