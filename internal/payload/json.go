package payload

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"unicode/utf16"
	"unicode/utf8"
)

// maxJSONDepth is the limit of package json, so that both take the same bodies for JSON.
const maxJSONDepth = 10_000

// followJSON returns the last value that a path reaches in a body, and the place in the
// path after it. It accepts the same bodies as package json. Unlike a decoder, it checks
// the body and follows the path in one pass, and copies nothing.
func followJSON(body []byte, c cursor) (value []byte, rest cursor, ok bool) {
	s := scanner{text: body}
	value, rest = s.follow(c)
	return value, rest, s.end()
}

// A scanner reads JSON. Once it has failed, it is at the end of its text.
type scanner struct {
	text   []byte
	at     int
	depth  int
	failed bool
}

func (s *scanner) fail() { s.at, s.failed = len(s.text), true }

// peek skips white space and returns the next byte, or zero at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if b := s.text[s.at]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// follow reads a value. Of two fields with one name the last counts, as it does for
// the decoders of PHP, Python, JavaScript and Go.
func (s *scanner) follow(c cursor) (value []byte, rest cursor) {
	first, start := s.peek(), s.at
	if c.done() || first != '{' {
		s.skipValue()
		return s.text[start:s.at], c
	}
	name, after := c.next()
	for more := s.open('}'); more; more = s.more('}') {
		if field, plain := s.fieldName(); plain && string(field) == name || !plain && decodesTo(field, name) {
			value, rest = s.follow(after)
		} else {
			s.skipValue()
		}
	}
	if value == nil {
		return s.text[start:s.at], c
	}
	return value, rest
}

// fields reads a value, and if that is an object, yields its names as they are written.
// The caller must read the value after each.
func (s *scanner) fields(yield func(name []byte) bool) {
	if s.peek() != '{' {
		s.skipValue()
		return
	}
	for more := s.open('}'); more; more = s.more('}') {
		if name, _ := s.fieldName(); !yield(name) {
			return
		}
	}
}

// value reads a value, and returns it as it is written.
func (s *scanner) value() []byte {
	s.peek()
	start := s.at
	s.skipValue()
	return s.text[start:s.at]
}

// end reports whether all of the text has been read, and was valid.
func (s *scanner) end() bool {
	s.peek()
	return !s.failed && s.at == len(s.text)
}

// stringValue reads a value, and if that is a string, returns its inside.
func (s *scanner) stringValue() []byte {
	value := s.value()
	if s.failed || value[0] != '"' {
		return nil
	}
	return value[1 : len(value)-1]
}

func (s *scanner) skipValue() {
	switch s.peek() {
	case '"':
		s.skipString()
	case '{':
		for more := s.open('}'); more; more = s.more('}') {
			s.fieldName()
			s.skipValue()
		}
	case '[':
		for more := s.open(']'); more; more = s.more(']') {
			s.skipValue()
		}
	case 'n':
		s.skipWord("null")
	case 't':
		s.skipWord("true")
	case 'f':
		s.skipWord("false")
	default:
		s.skipNumber()
	}
}

// open enters an object or an array, and reports whether it has a member.
func (s *scanner) open(closer byte) bool {
	s.at++
	if s.depth++; s.depth > maxJSONDepth {
		s.fail()
		return false
	}
	return s.peek() != closer || s.more(closer)
}

// more reads what follows a member, and reports whether another one comes.
func (s *scanner) more(closer byte) bool {
	switch s.peek() {
	case ',':
		s.at++
		return true
	case closer:
		s.at++
		s.depth--
	default:
		s.fail()
	}
	return false
}

// fieldName reads a name and its colon. A plain name is ASCII without escapes.
func (s *scanner) fieldName() (name []byte, plain bool) {
	if s.peek() == '"' {
		start := s.at
		plain = s.skipString()
		if end := s.at; s.peek() == ':' {
			s.at++
			return s.text[start+1 : end-1], plain
		}
	}
	s.fail()
	return nil, true
}

// isPlain has the ASCII characters that stand for themselves in a string.
var isPlain = func() (set [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		set[b] = b != '"' && b != '\\'
	}
	return set
}()

// escapes has the byte that a character stands for after a backslash, or zero.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func (s *scanner) skipString() (plain bool) {
	plain = true
	for text, i := s.text, s.at+1; i < len(text); i++ {
		b := text[i]
		if isPlain[b] {
			continue
		}
		if b == '"' {
			s.at = i + 1
			return plain
		}
		plain = false
		if b == '\\' && i+1 < len(text) && escapes[text[i+1]] != 0 {
			i++
		} else if b < utf8.RuneSelf && codeUnit(text[i:]) < 0 {
			break
		}
	}
	s.fail()
	return false
}

func (s *scanner) skipWord(word string) {
	if end := s.at + len(word); end <= len(s.text) && string(s.text[s.at:end]) == word {
		s.at = end
	} else {
		s.fail()
	}
}

func (s *scanner) skipNumber() {
	s.accept('-', '-')
	if !s.accept('0', '0') {
		s.skipDigits()
	}
	if s.accept('.', '.') {
		s.skipDigits()
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		s.skipDigits()
	}
}

// accept skips the next byte if it is one of two.
func (s *scanner) accept(a, b byte) bool {
	ok := s.at < len(s.text) && (s.text[s.at] == a || s.text[s.at] == b)
	if ok {
		s.at++
	}
	return ok
}

func (s *scanner) skipDigits() {
	start := s.at
	for s.at < len(s.text) && isDigit(s.text[s.at]) {
		s.at++
	}
	if s.at == start {
		s.fail()
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// codeUnit returns the value of the \uXXXX that text begins with, or -1.
func codeUnit(text []byte) rune {
	var unit [2]byte
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if _, err := hex.Decode(unit[:], text[2:6]); err == nil {
			return rune(unit[0])<<8 | rune(unit[1])
		}
	}
	return -1
}

// appendUnescaped appends the bytes that the inside of a valid string stands for.
func appendUnescaped(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b != '\\':
			dst = append(dst, b)
		case text[i+1] != 'u':
			i++
			dst = append(dst, escapes[text[i]])
		default:
			r := codeUnit(text[i:])
			if i += 5; utf16.IsSurrogate(r) {
				if r = utf16.DecodeRune(r, codeUnit(text[i+1:])); r != utf8.RuneError {
					i += 6
				}
			}
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// decodesTo reports whether package json reads the inside of a string as a name. That
// package replaces each byte that is not UTF-8.
func decodesTo(text []byte, name string) bool {
	var buffer [64]byte
	return string(bytes.Runes(appendUnescaped(buffer[:0], text))) == name
}

// compactJSON returns a valid value without the white space between its tokens.
func compactJSON(buffer *bytes.Buffer, value []byte) []byte {
	if value[0] != '{' && value[0] != '[' {
		return value
	}
	buffer.Reset()
	_ = json.Compact(buffer, value) // it fails only on invalid JSON
	return buffer.Bytes()
}
