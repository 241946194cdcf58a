package tube

import "strings"

// A Policy changes how the tubes that it matches treat their jobs. A field with
// its zero value has no effect.
type Policy struct {
	// Match is a pattern for Matches. A name without * is a tube that always exists.
	Match string

	// MaxAttempts is the number of reservations after which a job that comes
	// back is buried, or moved to the tube DeadLetter.
	MaxAttempts uint16
	DeadLetter  string
	// Backoff is the least delay before the second attempt, the third and so on. The
	// last also applies to all later attempts.
	Backoff       []Time
	ReleaseToBack bool

	// Unique makes a put add nothing if an equal job is ready or delayed. UniqueBy
	// compares only the value at a path, such as a.b.c. See payload.Identify.
	Unique   bool
	UniqueBy string
	// UniqueByAlso adds fields to UniqueBy. A duplicate is equal in all of them.
	UniqueByAlso []string

	Concurrency int // jobs reserved at once
	Rate        int // reservations in any one Period
	Period      Time
	MaxJobs     int   // in all states; only puts are refused
	MaxBytes    int64 // of those jobs' bodies; likewise

	// GroupBy has paths like those of UniqueBy. Jobs that agree in all of them form a
	// group, and the groups take turns. The limits below are like the tube's own, for
	// each group.
	GroupBy          []string
	GroupConcurrency int
	GroupRate        int
	GroupPeriod      Time
	GroupMaxJobs     int
	// Ordered gives out one job of a group at a time, in the order of their puts.
	// Without GroupBy, the whole tube is one group.
	Ordered bool

	// ExpireAfter is how long a job may be ready or buried, all told. It is then moved
	// to the tube ExpireTo, or deleted if that is empty.
	ExpireAfter Time
	ExpireTo    string

	// KeepFinished has the events of the tube's jobs reported. See Observe.
	KeepFinished Time
}

// noPolicy is the policy of a tube that none matches, so that no code has to test
// for nil.
var noPolicy Policy

// Matches reports whether a name fits a pattern, in which * stands for any
// characters.
func Matches(pattern, name string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	for ok && wild {
		if head, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return ok && name == ""
}
