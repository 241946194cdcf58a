package tube

import "strings"

// A Policy changes how the tubes that it matches treat their jobs. A field with
// its zero value has no effect.
//
// This is the only declaration of a policy's keys. From the tags, which package rules
// explains, follow how a key is read from the config file, how it is shown, and the
// feature level that it needs.
//
// It is also a format. Snapshots find the fields by name, and nodes compare policies by
// the bytes of their JSON, so the names and the order must stay. A new field has the level
// that brings it, and is left out of the JSON while it is zero.
type Policy struct {
	// Match is a pattern for Matches. A name without * is a tube that always exists.
	Match string `key:"match" form:"pattern"`

	// MaxAttempts is the number of reservations after which a job that comes
	// back is buried, or moved to the tube DeadLetter.
	MaxAttempts uint16 `key:"max_attempts" form:"count"`
	DeadLetter  string `key:"dead_letter" form:"tube"`
	// Backoff is the least delay before the second attempt, the third and so on. The
	// last also applies to all later attempts.
	Backoff       []Time `key:"backoff" form:"times"`
	ReleaseToBack bool   `key:"release_to_back" form:"flag" after:"rate"`

	// Unique makes a put add nothing if an equal job is ready or delayed. UniqueBy
	// compares only the value at a path, such as a.b.c. See payload.Identify.
	Unique   bool   `key:"unique" form:"flag"`
	UniqueBy string `key:"unique_by" form:"paths"`

	// Concurrency limits the jobs that are reserved at once, and Rate the reservations
	// in any one Period.
	Concurrency int  `key:"concurrency" form:"count"`
	Rate        int  `key:"rate" form:"rate"`
	Period      Time `key:"rate"`
	// MaxJobs limits the jobs in all states. Only puts are refused.
	MaxJobs int `key:"max_jobs" form:"count"`

	// UniqueByAlso adds fields to UniqueBy. A duplicate is equal in all of them.
	UniqueByAlso []string `key:"unique_by" level:"2" json:",omitempty"`

	// GroupBy has paths like those of UniqueBy. Jobs that agree in all of them form a
	// group, and the groups take turns. The limits below are like the tube's own, for
	// each group.
	GroupBy          []string `key:"group_by" form:"paths" level:"2" json:",omitempty"`
	GroupConcurrency int      `key:"group_concurrency" form:"count" level:"2" json:",omitempty"`
	GroupRate        int      `key:"group_rate" form:"rate" level:"2" json:",omitempty"`
	GroupPeriod      Time     `key:"group_rate" level:"2" json:",omitempty"`
	GroupMaxJobs     int      `key:"group_max_jobs" form:"count" level:"2" json:",omitempty"`
	// Ordered gives out one job of a group at a time, in the order of their puts.
	// Without GroupBy, the whole tube is one group.
	Ordered bool `key:"ordered" form:"flag" level:"2" json:",omitempty"`

	// ExpireAfter is how long a job may be ready or buried, all told. It is then moved
	// to the tube ExpireTo, or deleted if that is empty.
	ExpireAfter Time   `key:"expire_after" form:"time" level:"2" json:",omitempty"`
	ExpireTo    string `key:"expire_to" form:"tube" level:"2" json:",omitempty"`

	// KeepFinished has the events of the tube's jobs reported. See Observe.
	KeepFinished Time `key:"keep_finished" form:"time" level:"2" json:",omitempty"`

	// MaxBytes is like MaxJobs, for the sum of the jobs' bodies.
	MaxBytes int64 `key:"max_bytes" form:"size" after:"max_jobs" level:"2" json:",omitempty"`

	// HoldFor is the least time that a reservation lasts while its client stays connected.
	HoldFor Time `key:"hold_for" form:"time" level:"3" json:",omitempty"`

	// KeepNothing tells a KeepFinished that was set to zero from one that was left out.
	KeepNothing bool `key:"keep_finished" level:"3" json:",omitempty"`

	// NamedGroups have limits of their own. It needs GroupBy.
	NamedGroups NamedGroups `key:"named_groups" form:"groups" after:"group_max_jobs" level:"3" json:",omitempty"`
}

// noPolicy is the policy of a tube that none matches, so that no code has to test
// for nil.
var noPolicy Policy

// Policy returns the policy of the tube that the client uses, which may set nothing.
func (c *Client) Policy() *Policy { return c.used.policy() }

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
