package filter

import (
	"cmp"
	"slices"
	"strings"
)

// Marks returns the texts that a page may mark in the rows that match.
func (f *Filter) Marks() (marks []string) {
	for _, w := range f.wheres {
		marks = append(marks, w.Value())
	}
	if f.word.value != nil {
		marks = append(marks, f.word.value.Value())
	}
	class := strings.TrimSuffix(strings.TrimSpace(f.values[Class]), "::class")
	marks = append(marks, f.values[Grep], class[strings.LastIndexAny(class, `\/`)+1:], string(f.story))
	return slices.DeleteFunc(marks, func(mark string) bool { return mark == "" })
}

// Explain returns the part of a job's body or reason that has matched, as in "orderId: 4711",
// since its summary may not reach that far. It is empty if something else has.
func (f *Filter) Explain(body, reason []byte) string {
	var parts []string
	for _, w := range f.wheres {
		parts = append(parts, w.Explain(body))
	}
	if f.word.value != nil {
		parts = append(parts, f.word.value.Explain(body))
	}
	if f.values[Grep] != "" {
		parts = append(parts, cmp.Or(f.phrase.Excerpt(body), f.phrase.Excerpt(reason)))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
