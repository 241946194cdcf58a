package tube

import "math"

// Time counts nanoseconds from the Unix epoch.
type Time int64

const (
	// Second is the unit of delays, times to run and pauses.
	Second Time = 1e9
	// Never is later than any other time.
	Never Time = math.MaxInt64
)

// A State is where a job stands in its life.
type State uint8

// The states of a job. Their numbers are stored in logs.
const (
	Ready State = iota
	Reserved
	Delayed
	Buried

	states = 4
)

// String returns the protocol's word for the state.
func (s State) String() string {
	return [states]string{"ready", "reserved", "delayed", "buried"}[s]
}

// waiting reports whether a job in this state is on its way to a worker.
func (s State) waiting() bool { return s == Ready || s == Delayed }

// urgentBelow is the priority under which a ready job counts as urgent.
const urgentBelow = 1024

// Status is the part of a job that changes.
type Status struct {
	// At is when a delayed or reserved job becomes ready, and when a ready or
	// buried job became so.
	At Time
	// Order is unique, and decides between jobs of equal priority or time.
	Order    uint64
	Priority uint32
	Delay    uint32 // seconds, as last given to put or release

	Reserves, Timeouts, Releases, Buries, Kicks uint32

	// Attempts counts the reservations since the job was put, kicked or moved.
	Attempts uint16
	State    State

	// Waited is how long the job was ready or buried before At. It counts only in a tube
	// whose jobs expire, and is negative if the job came to that tube after At.
	Waited Time
}

// A Job is a view of one job. When the scheduler hands one out, it is valid only
// until the scheduler next does anything.
type Job struct {
	ID      uint64
	Tube    string
	Origin  string // the tube that a dead letter or an expired job came from
	Created Time
	TTR     uint32 // seconds
	// Timeout is the seconds for which its worker lets it run, where the TTR does not cover that.
	Timeout uint32
	Size    uint32 // of its body
	Status
	Keys
	Expires bool // its tube's ExpireAfter applies to it
	Receipt Receipt
}

// A job is the stored form. It holds no pointer, so the collector never scans
// jobs, and its fields are ordered to leave no padding.
type job struct {
	id      uint64
	created Time
	at      Time
	order   uint64

	priority, delay, ttr uint32
	counts               packedCounts

	tube                     uint32 // index into tubeSet.byNumber
	size                     uint32 // of its body
	file, recordSize, offset uint32 // of its receipt; offsetColumn has what does not fit

	chain ref // next job in the same bucket of the id index
	node      // in the queue of its tube and state
}

// key is the job's place in that queue, and must not change while it is there.
func (j *job) key() key {
	if j.state == Ready {
		return key{int64(j.priority), j.order}
	}
	return key{int64(j.at), j.order}
}

func (js *jobStore) status(r ref) (s Status) {
	js.readStatus(r, &s)
	return s
}

// readStatus spares the copy of a Status, which costs more than to fill one.
func (js *jobStore) readStatus(r ref, s *Status) {
	j := js.jobs.at(r)
	s.At, s.Order, s.Priority, s.Delay = j.at, j.order, j.priority, j.delay
	js.jobs.readCounts(r, s)
	s.Attempts, s.State, s.Waited = j.attempts, j.state, js.jobs.waited(r)
}

func (js *jobStore) setStatus(r ref, s *Status) {
	j := js.jobs.at(r)
	j.at, j.order, j.priority, j.delay = s.At, s.Order, s.Priority, s.Delay
	js.jobs.setCounts(r, &jobCounts{s.Reserves, s.Timeouts, s.Releases, s.Buries, s.Kicks})
	j.attempts, j.state = s.Attempts, s.State
	js.jobs.setWaited(r, s.Waited)
}

func seconds(n uint32) Time { return Time(n) * Second }
