package diagnosis

import (
	"fmt"
	"strings"

	"beanpole/tube"
)

// A tube may mix jobs that have a key with others that need none. So a path that has found a key
// is allowed far more misses in a row.
const (
	missesIfNeverFound = 3
	missesIfFound      = 1000
	missesLast         = 3600 * tube.Second
)

// Lookups is how one rule of a policy has fared at the latest puts.
type Lookups struct {
	found  bool
	misses int    // since the last key
	tube   string // of the last miss
	at     tube.Time
}

// Note counts a put.
func (l *Lookups) Note(found bool, name string, now tube.Time) {
	if found {
		l.found, l.misses = true, 0
	} else {
		l.misses, l.tube, l.at = l.misses+1, name, now
	}
}

// Misses returns how many of a tube's jobs show that the rule finds nothing, or zero. It is told
// the size of a backlog in which no job has a key, which may be older than the rule or the process.
func (l Lookups) Misses(name string, keylessBacklog int, now tube.Time) int {
	misses, enough := keylessBacklog, missesIfNeverFound
	if l.found {
		misses, enough = 0, missesIfFound
	}
	if l.tube == name && now-l.at < missesLast {
		misses = max(misses, l.misses)
	}
	if misses < enough {
		return 0
	}
	return misses
}

// A Keyless tube has a setting whose paths find nothing in its jobs.
type Keyless struct {
	Tube, Setting string
	Paths         []string
	Jobs          int
}

func (s Keyless) rank() rank { return rank{NoKey, int64(s.Jobs), s.Tube + " " + s.Setting} }

func (s Keyless) finding() Finding {
	return Finding{
		Tube: s.Tube,
		Problem: fmt.Sprintf("In the tube %s, %s = %q has found no key in the last %s.",
			s.Tube, s.Setting, strings.Join(s.Paths, ", "), count(s.Jobs, "job")),
		Remedy: "See where the path stops with `beanpole peek ID --body | beanpole check FILE --sample -`, mend it, and run `beanpole reload`.",
	}
}
