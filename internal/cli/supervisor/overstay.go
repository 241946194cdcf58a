package supervisor

import (
	"net/netip"
	"time"
)

// A census is what one list of the server's connections says about jobs.
type census struct {
	asked     time.Time               // nothing in it is older
	reserving map[netip.AddrPort]bool // the clients that have ever sent a reserve
	anyHeld   bool                    // by any client, also one without a port
}

// An overstay follows a worker that has been told to stop, and has not exited.
//
// Its time without a job is added up. So a worker that goes on taking jobs does not stay for
// ever, and one that ends a long job still has time to record it. Once the time is up, the
// worker is suspended, and killed only if a later census shows no job either: between a
// census and a kill, a running worker could begin one.
type overstay struct {
	idle      time.Duration
	idleAt    time.Time // the last census, if it showed no job
	suspended time.Time // zero while the worker runs
}

type verdict int

const (
	leave verdict = iota
	suspend
	resume
	kill
)

// idleIn takes a census which proves that the worker holds no job.
func (o *overstay) idleIn(c *census, now time.Time, limit time.Duration) verdict {
	if !o.idleAt.IsZero() {
		o.idle += c.asked.Sub(o.idleAt)
	}
	switch o.idleAt = c.asked; {
	case o.idle < limit:
	case o.suspended.IsZero():
		o.suspended = now
		return suspend
	case c.asked.After(o.suspended):
		*o = overstay{}
		return kill
	}
	return leave
}

// mayHoldJob is for a census that proves nothing, and for a poll that has failed.
func (o *overstay) mayHoldJob() verdict {
	suspended := !o.suspended.IsZero()
	if *o = (overstay{idle: o.idle}); suspended {
		return resume
	}
	return leave
}
