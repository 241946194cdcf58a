// Package memory holds the server's one budget of memory. An Account decides what
// fits in it, and a Governor keeps the resident size close to the
// memory that the account counts.
package memory

import "math"

// A Use is what bytes are held for. It decides what the account does about them
// when memory is short.
type Use uint8

// The uses, from the hardest to give up to the easiest.
const (
	Jobs    Use = iota // jobs and their indexes, and the copies that a log, a link or a snapshot holds
	Tubes              // tubes, sessions and watch lists
	Streams            // connections that cost memory even while they are idle, and requests over HTTP
	Buffers            // input and replies, which can be taken from their connections
	Caches             // what can be dropped without losing a job
	uses
)

// A Claim is a reason to want more memory.
type Claim struct {
	use     Use
	eighths int64 // of the headroom, up to which it is granted
}

// The claims. Each reaches further into the headroom than the one before, so that
// a flood of one does not shut out the next.
var (
	// NewJob is the only claim that gets none of the headroom.
	NewJob = Claim{Jobs, 0}
	// RetriedJob is a copy that a worker puts before it deletes the original.
	RetriedJob = Claim{Jobs, jobsEighths}
	// ExtraTube is a tube or a watch that an ordinary worker does not need.
	ExtraTube = Claim{Tubes, 3}
	// Request is what a request over HTTP holds. It is charged to Streams.
	Request = Claim{Streams, 4}
	// WorkerTube is a tube or a watch that a worker does need.
	WorkerTube = Claim{Tubes, tubesEighths}
	// Stream is a new connection of those that are charged to Streams.
	Stream = Claim{Streams, 6}
)

const (
	// minHeadroom is the headroom beside a sixteenth of the limit.
	minHeadroom = 12 << 20

	// No claim takes the jobs, the jobs and tubes, or those and the streams, further
	// into the headroom than these. The last eighth is left to buffers.
	jobsEighths, tubesEighths, streamsEighths = 2, 5, 7
)

// An Account is what all memory is charged to. Its invariant is
//
//	Total() <= limit + Headroom() + overdraft
//
// Whoever holds memory that cannot be given back keeps the invariant by asking
// for Room first. Whoever holds buffers or caches keeps it by giving up what Excess
// and Spare say.
//
// The overdraft is the jobs and tubes beyond what any claim could have been
// granted. They came from a log or from another node, and cannot be refused. They
// stop puts, but leave the workers their part of the headroom.
//
// An Account belongs to one goroutine.
type Account struct {
	limit  int64
	meters [uses][]func() int64
	// leastJobs is the least that Jobs have held at any retry since the last overdraft.
	leastJobs int64
}

// NewAccount returns an account with a limit in bytes, or with zero for none.
func NewAccount(limit int64) *Account { return &Account{limit: limit, leastJobs: math.MaxInt64} }

// Charge adds a holder of memory. Its meter returns the bytes that it holds now, so
// nothing has to be paid back. The meter is read for each put, and must be cheap.
func (a *Account) Charge(use Use, meter func() int64) { a.meters[use] = append(a.meters[use], meter) }

// Limited reports whether there is a limit.
func (a *Account) Limited() bool { return a.limit > 0 }

// Headroom returns how far the total may pass the limit, for the workers' sake.
func (a *Account) Headroom() int64 { return minHeadroom + a.limit/16 }

// Of returns the bytes that are held for one use.
func (a *Account) Of(use Use) (bytes int64) {
	for _, meter := range a.meters[use] {
		bytes += meter()
	}
	return bytes
}

// Held returns the bytes that count against a new job, which are all but the caches.
func (a *Account) Held() int64 { return a.Of(Jobs) + a.Of(Tubes) + a.Of(Streams) + a.Of(Buffers) }

// Total returns all the bytes that are charged.
func (a *Account) Total() int64 { return a.Held() + a.Of(Caches) }

// Room returns how many bytes a claim may have. It is negative if the claim's part
// is overspent. Buffers give way to a claim on the headroom, and caches to any claim.
func (a *Account) Room(claim Claim) int64 {
	switch {
	case !a.Limited():
		return math.MaxInt64
	case claim == NewJob:
		return a.limit - a.Held()
	}
	through := a.sums()
	room := min(a.mark(claim.eighths)-through[claim.use], a.mark(streamsEighths)-through[Streams])
	if claim.use == Jobs {
		// Otherwise its bytes would push the tubes into an overdraft, and go uncounted.
		room = min(room, a.mark(tubesEighths)-through[Tubes])
	}
	return room
}

// Overdraw tells that the jobs may have grown by something that could not be refused.
// The start counts as such.
func (a *Account) Overdraw() { a.leastJobs = math.MaxInt64 }

// RoomForRetry is the Room of RetriedJob, except that an overdraft does not use it up.
// The retries' part of the headroom then lies above the overdraft, and sinks with it.
func (a *Account) RoomForRetry() int64 {
	jobs := a.Of(Jobs)
	if a.leastJobs = min(a.leastJobs, jobs); a.leastJobs <= a.limit {
		return a.Room(RetriedJob)
	}
	return a.leastJobs + a.Headroom()*jobsEighths/8 - jobs
}

// Excess returns how many bytes of buffers must be given up. If it is negative,
// buffers may grow by that much.
func (a *Account) Excess() int64 {
	if !a.Limited() {
		return -math.MaxInt64
	}
	return a.sums()[Streams] + a.Of(Buffers) - a.mark(8)
}

// Spare returns how many more bytes the caches may hold. If it is negative, they
// must give up that many.
func (a *Account) Spare() int64 { return -a.Excess() - a.Of(Caches) }

func (a *Account) mark(eighths int64) int64 { return a.limit + a.Headroom()*eighths/8 }

// sums returns, for each use that cannot be given back, its own bytes plus those of
// the uses before it, less the overdraft of those.
func (a *Account) sums() (through [Buffers]int64) {
	through[Jobs] = a.Of(Jobs)
	through[Tubes] = min(through[Jobs], a.mark(jobsEighths)) + a.Of(Tubes)
	through[Streams] = min(through[Tubes], a.mark(tubesEighths)) + a.Of(Streams)
	return through
}
