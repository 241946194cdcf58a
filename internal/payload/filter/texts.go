package filter

import (
	"strings"

	"beanpole/internal/payload"
)

// Texts is a set of the conditions that a report on any attempt of a job may meet.
type Texts uint8

const (
	grepText Texts = 1 << iota
	wordText
)

// SeeksText reports whether TextsIn could find anything.
func (f *Filter) SeeksText() bool { return f.values[Grep] != "" || f.values[Word] != "" }

// TextsIn returns the conditions that a report meets.
func (f *Filter) TextsIn(report []byte) (met Texts) {
	if f.values[Grep] != "" && has(report, f.values[Grep]) {
		met |= grepText
	}
	if f.values[Word] != "" && payload.HasWord(report, f.word.text) {
		met |= wordText
	}
	return met
}

// Without returns a filter with only the conditions that a job has yet to meet.
func (f *Filter) Without(met Texts) *Filter {
	if met == 0 {
		return f
	}
	rest := *f
	if met&grepText != 0 {
		rest.values[Grep] = ""
	}
	if met&wordText != 0 {
		rest.values[Word] = ""
	}
	return &rest
}

// ExplainAttempt is Explain for what the report on an earlier attempt has met.
func (f *Filter) ExplainAttempt(met Texts) string {
	var texts []string
	if met&wordText != 0 {
		texts = append(texts, string(f.word.text))
	}
	if met&grepText != 0 {
		texts = append(texts, f.values[Grep])
	}
	return "an earlier attempt: " + strings.Join(texts, ", ")
}
