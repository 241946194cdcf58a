package filter

import (
	"fmt"
	"net/url"
	"strings"
)

// Parse reads a filter as it is on the wire: conditions such as grep=order%2042, with
// spaces between them. Its errors repeat nothing of the text.
func Parse(text string) (f Filter, err error) {
	for condition := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
		name, encoded, found := strings.Cut(condition, "=")
		key, known := Named(name)
		if !found || !known {
			return Filter{}, fmt.Errorf("want KEY=VALUE, with %%20 for a space; the keys are %s", strings.Join(names[:], ", "))
		}
		value, err := url.PathUnescape(encoded)
		if err != nil {
			return Filter{}, fmt.Errorf("%s: want two hexadecimal digits after %%; %%25 is the sign itself", key)
		}
		if err := f.Set(key, value); err != nil {
			return Filter{}, fmt.Errorf("%s: %w", key, err)
		}
	}
	return f, nil
}

// String returns what Parse reads. It is printable ASCII.
func (f *Filter) String() string {
	var conditions []string
	for key, value := range f.values {
		if Key(key) == Where {
			for _, w := range f.wheres {
				conditions = append(conditions, names[key]+"="+url.PathEscape(w.text))
			}
		} else if value != "" {
			conditions = append(conditions, names[key]+"="+url.PathEscape(value))
		}
	}
	return strings.Join(conditions, " ")
}
