package rules

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"beanpole/tube"
)

// Settings yields what a policy sets, under the config file's keys. It yields
// nothing for nil.
func Settings(p *tube.Policy) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if p == nil {
			return
		}
		for _, key := range keys {
			if key.isSet(p) && !yield(key.Name, key.text(p)) {
				return
			}
		}
	}
}

// PolicyKeys returns every key that Settings may yield.
func PolicyKeys() (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

func (k *Key) text(p *tube.Policy) string {
	switch k.Form {
	case Flag, Count, Size:
		return fmt.Sprint(k.fields[0].in(p))
	case Tube, Pattern:
		return *Field[string](k, p)
	case Time:
		return span(*Field[tube.Time](k, p))
	case Times:
		var spans []string
		for _, t := range *Field[[]tube.Time](k, p) {
			spans = append(spans, span(t))
		}
		return strings.Join(spans, ", ")
	case Rate:
		return FormatRate(*Field[int](k, p), *Field[tube.Time](k, p))
	case Groups: // their names are parts of bodies, which not all who see a policy may read
		return strconv.Itoa(len(*Field[tube.NamedGroups](k, p)))
	case Paths:
		return strings.Join(k.paths(p), ", ")
	}
	panic(fmt.Sprintf("%s has the unknown form %q", k.Name, k.Form))
}

// FormatRate writes a rate as the config file has it.
func FormatRate(count int, period tube.Time) string { return strconv.Itoa(count) + "/" + span(period) }

// span writes 1m, not 1m0s.
func span(t tube.Time) string {
	text := strings.Replace(time.Duration(t).String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
