package payload

import (
	"bytes"
	"slices"
	"strings"
)

// summaryLength is how many bytes of a summary a row of a list shows.
const summaryLength = 160

// truthValues are words of a summary that PHP writes as digits.
const truthValues = "true false"

// A SummaryPhrase is text to look for in the summaries of bodies, such as "order: Order #7".
type SummaryPhrase struct {
	text  string
	parts []Phrase // what a body must have for its summary to have the text
}

// NewSummaryPhrase returns nil for a text that a summary has only if the body has it too.
func NewSummaryPhrase(text string) *SummaryPhrase {
	p := &SummaryPhrase{text: text}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(":,# …", r) }) {
		if !strings.Contains(truthValues, part) {
			p.parts = append(p.parts, NewPhrase(part))
		}
	}
	if !strings.ContainsAny(text, ":,#…") && strings.TrimSpace(text) == text && text != "true" && text != "false" {
		return nil
	}
	slices.SortStableFunc(p.parts, func(a, b Phrase) int { return len(b.text) - len(a.text) })
	return p
}

// In reports whether a body's summary has the text.
func (p *SummaryPhrase) In(body []byte) bool {
	for i := range p.parts {
		if !p.parts[i].mayBeIn(body) && (!isEncodedEnvelope(body) || !p.parts[i].In(body)) {
			return false
		}
	}
	return strings.Contains(Open(body).Summary(summaryLength), p.text)
}

// HasWord reports whether plain text has a word, and not just within a longer one, a decimal
// number or a uuid.
func HasWord(text, word []byte) bool {
	joins := func(near, far int) bool {
		is := func(i int) bool { return i >= 0 && i < len(text) && (alphanumeric[text[i]] || text[i] >= 0x80) }
		return is(near) || is(far) && (text[near] == '-' || text[near] == '.')
	}
	for at := 0; at < len(text); at++ {
		i := bytes.Index(text[at:], word)
		if i < 0 {
			break
		}
		if at += i; !joins(at-1, at-2) && !joins(at+len(word), at+len(word)+1) {
			return true
		}
	}
	return false
}

// IsTextWith reports whether a body has a word, and is neither JSON with members nor serialized.
func IsTextWith(body, word []byte) bool {
	return !bytes.HasPrefix(body, []byte(`{"`)) && HasWord(body, word) && !hasMembers(bytes.TrimSpace(body))
}

func hasMembers(body []byte) bool {
	if !mayHoldValues(body) {
		return false
	}
	f := finders.Get().(*finder)
	defer f.release()
	return isJSON(body) || isEnvelope(body) || f.document.parse(body) == nil
}

// MayName is false only if a body does not spell a name in that case.
func MayName(body, name []byte) bool { return bytes.Contains(body, name) || isEncodedEnvelope(body) }

// Excerpt returns the phrase with what stands around it in a body, or nothing.
func (p *Phrase) Excerpt(body []byte) string {
	const around = 24
	text := bytes.Clone(body)
	if bytes.HasPrefix(body, []byte(base64EnvelopeInJSON)) {
		text, _ = openEnvelope(appendUnescaped(nil, readClassFields(body).body))
	}
	excerpt := ""
	for range maxEscapings + 1 { // the last that has it is the easiest to read
		if at := bytes.Index(text, p.text); at >= 0 {
			excerpt = string(text[max(0, at-around):min(len(text), at+len(p.text)+around)])
		}
		text = unescapeInPlace(text)
	}
	return strings.ToValidUTF8(excerpt, "")
}

// Outline returns a body's summary, or if it has no class its start.
func Outline(body []byte) string {
	if class, _ := AppendClass(nil, body); len(class) > 0 {
		if content := Open(body); len(content.data) > 0 || len(content.object.nodes) > 0 || content.Encrypted {
			return content.Summary(summaryLength)
		}
	}
	return Start(body)
}

// Start returns as much of a body as a summary has room for.
func Start(body []byte) string {
	if len(body) > summaryLength {
		return string(shorten(body, summaryLength)) + "…"
	}
	return string(body)
}
