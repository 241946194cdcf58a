package payload

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

// A hint rules most bodies out for a Where without parsing them, however often its value
// has been escaped. It never rules out one that has the value.
type hint struct {
	phrase Phrase // a part of the value that every spelling of it has, or else its name
	value  []byte // the value, if it has just one spelling
	name   []byte // what it must follow, if that has just one too
}

// alphanumeric has the bytes of words and numbers.
var alphanumeric = setOf("_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")

func newHint(w *Where) (h hint) {
	isPlain := func(text string) bool {
		return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"'/\`, r) })
	}
	var name string
	if bits.OnesCount64(uint64(w.last)) == 1 && !isInteger([]byte(w.names[len(w.names)-1])) { // JSON writes no index
		name = w.names[len(w.names)-1]
	}
	part := strings.TrimSuffix(w.text, ".0") // of a float
	if _, enumCase, ok := strings.Cut(part, "::"); ok {
		part = enumCase
	}
	switch {
	case w.key != nil, w.text == "true", w.text == "false", w.text == "null", part == "":
		h.phrase = NewPhrase(name)
	case part != w.text || !isPlain(part):
		h.phrase = NewPhrase(part)
	default:
		if h.value = []byte(part); isPlain(name) {
			h.name = []byte(name)
		}
		h.phrase = NewPhrase(part + `"` + name)
		h.phrase.units = append(h.phrase.units, '"')
		slices.Sort(h.phrase.units)
	}
	return h
}

func (h *hint) mayBeIn(text []byte) bool {
	if h.value == nil {
		return h.phrase.mayBeIn(text)
	}
	return h.standsAlone(text) && (h.name == nil || h.followsName(text)) || h.phrase.hasUnitIn(text)
}

// standsAlone passes over the value within a longer word, and as a serialized length.
func (h *hint) standsAlone(text []byte) bool {
	for at := 0; ; at++ {
		i := bytes.Index(text[at:], h.value)
		if i < 0 {
			return false
		}
		at += i
		end := at + len(h.value)
		begins := at < 2 || !alphanumeric[text[at-1]] || text[at-2] == '\\'
		if begins && (end == len(text) || !alphanumeric[text[end]] && text[end] != ':') {
			return true
		}
	}
}

// followsName is false if every value of the name is a number or a word, and another one.
func (h *hint) followsName(text []byte) bool {
	for rest := text; ; {
		i := bytes.Index(rest, h.name)
		if i < 0 {
			return false
		}
		after := bytes.TrimLeft(rest[i+len(h.name):], `\`)
		if rest = rest[i+1:]; len(after) > 0 && after[0] == '"' && !h.isAnother(after[1:]) {
			return true
		}
	}
}

var (
	quoteBytes  = setOf(`\"`)
	lengthBytes = setOf("0123456789:")
)

// isAnother reads what follows the quote after a name.
func (h *hint) isAnother(text []byte) bool {
	switch {
	case bytes.HasPrefix(text, []byte(";N;")), bytes.HasPrefix(text, []byte(";b:")):
		return true
	case bytes.HasPrefix(text, []byte(";i:")):
		text = text[len(";i:"):]
	case bytes.HasPrefix(text, []byte(";s:")):
		text = text[len(";s:"):]
		text = text[lengthBytes.span(text):]
	case bytes.HasPrefix(text, []byte(":")):
		text = text[len(":"):]
	default:
		return false
	}
	text = text[quoteBytes.span(text):]
	if len(text) == 0 || !alphanumeric[text[0]] || mayHoldValues(text) {
		return false
	}
	rest, same := bytes.CutPrefix(text, h.value)
	return !same || len(rest) > 0 && alphanumeric[rest[0]]
}
