package history

import (
	"bytes"

	"beanpole/internal/payload"
	"beanpole/tube"
)

const (
	// MaxClass is the length of the longest class that is told from others, in bytes.
	// A longer one is cut to one byte more.
	MaxClass = 200
	// MaxReason is the length at which a report's text is cut.
	MaxReason = 8 << 10
	// MaxEvents is how many of the latest events a timeline or a story has.
	MaxEvents = 1000

	maxName = 256 // of a client or a node
)

// A Client is who caused an event. It is empty for a timer or a policy.
type Client struct {
	Name string
	Node string // that it was connected to, in a cluster
}

// An Event is a step in a job's life, as it was recorded. Its times are wall-clock times.
type Event struct {
	// Sequence orders all events, also across restarts. It is the cursor of a scan.
	Sequence uint64
	Kind     tube.EventKind
	At       tube.Time
	To       string
	Client   Client

	// Held tells that a client had reserved the job. Only then are its times set.
	Held        bool
	Waited, Ran tube.Time

	// Job has its ID and Tube. If the event Ends it, it also has its origin, group, times,
	// priority, counters and size.
	Job tube.Job
	// From is the job that a put repeats, or zero. See Store.Link.
	From uint64

	// Outcome and Reason are what was reported of the attempt that the event ends.
	Outcome payload.Outcome
	Reason  []byte
	// Failure is set for an attempt that was reported as failed or was the last that its policy
	// allows, a bury, a dead letter and an expiry. It is also set for the end of a job that was
	// buried, came from another tube as a dead letter or by expiry, or was Symfony's copy of a
	// failed message.
	Failure bool

	// Class is set where an attempt or a job's time in a tube ends, and Story also for a put.
	// They outlast the body.
	Class, Story []byte

	// HasBody tells that the event Ends the job, and that its body was asked for and is still kept.
	HasBody bool
	Body    []byte
}

// Ends reports whether the job is gone after the event.
func (e *Event) Ends() bool { return ends(e.Kind, e.To != "") }

// Clone returns a copy that shares no bytes with a scan.
func (e *Event) Clone() Event {
	c := *e
	c.Reason, c.Class, c.Story, c.Body = bytes.Clone(e.Reason), bytes.Clone(e.Class), bytes.Clone(e.Story), bytes.Clone(e.Body)
	return c
}

func ends(kind tube.EventKind, moves bool) bool {
	return kind == tube.EventDelete || kind == tube.EventFlush || kind == tube.EventExpire && !moves
}

// isOutcome reports whether an event ends an attempt, or a job's time in its tube.
func isOutcome(kind tube.EventKind) bool {
	return kind > tube.EventReserve && kind != tube.EventKick && kind != tube.EventMove && kind != tube.EventTakeBack
}
