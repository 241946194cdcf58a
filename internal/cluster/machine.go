package cluster

import "io"

// MaxProposal is the size of the largest data that may be proposed.
const MaxProposal = 18 << 20

// A Machine is the state that the nodes keep in step.
//
// Apply, Snapshot and Restore come from one goroutine, in the log's order, and
// return when they have taken effect. An error from them stops the node.
type Machine interface {
	// Apply runs committed entries. It does not keep their data after it returns.
	Apply(entries []Entry) error
	// Snapshot captures the state as of the entries so far. The function that it
	// returns must be called once, on another goroutine, while Apply goes on.
	Snapshot() (write func(io.Writer) error, err error)
	// Restore replaces the state with one that was written.
	Restore(r io.Reader) error

	// Now returns the time for a leader to stamp on an entry, in nanoseconds. It
	// does not block, and neither do Level, Size, Note and Observe.
	Now() int64
	// Level returns the feature level that the state is at, after the entries so
	// far. It is at least 1 and never falls. Any goroutine may call it.
	Level() int
	// Size returns the most that a snapshot would take, after the entries so far, and
	// half of what the files of a BodyKeeper may take. Any goroutine may call it.
	Size() int64
	// Note returns what an operator should know about this copy, if anything. Any
	// goroutine may call it.
	Note() string
	// Observe is told of each change to the status.
	Observe(Status)
}

// An Entry is a proposal that a majority has synced. A proposal may be lost,
// repeated or overtaken on its way there.
type Entry struct {
	Index uint64
	Time  int64 // from the leader's Machine.Now
	Data  []byte
}

// Status is how the cluster looks from one node.
type Status struct {
	// ID belongs to the data directory, and is never zero or used again.
	ID   uint64
	Name string

	Role       string // leader, follower, candidate, learner, or joining
	Term       uint64
	Leader     uint64 // an ID; zero if none is known
	LeaderName string

	// Lag is how many entries the leader has committed and this node has not
	// applied, as of up to a second ago.
	Lag uint64
	// CutOff tells that the node has been without a leader for three seconds.
	CutOff bool
	// Behind tells that the node gets or stores entries much later than the majority.
	// It stays set until an entry has come through promptly.
	Behind bool
	// Slow tells that an entry has lately waited more than a second for a majority.
	Slow bool
	// Present lists, on the leader, the members that may still be serving
	// clients: itself, and those that it has heard from in the last five
	// seconds. Silence from before it led, or while it was frozen, does not count.
	Present []uint64
	// Levels has an element for each member, this node included, in order of name.
	// A node counts from the moment that the entry which admits it is in the log.
	Levels []NodeLevel
	// Concerns has the members that need attention, this node included.
	Concerns []Concern
	// Room says how large the state may grow. The Machine must refuse what would not fit.
	Room Room
}

// A NodeLevel is the highest feature level that a member can run.
type NodeLevel struct {
	Name  string
	Level int // zero while it is not known
}
