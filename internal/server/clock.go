package server

import (
	"time"

	"beanpole/tube"
)

// The clock starts at the wall clock's time, and follows the monotonic clock
// from there, so that stepping the wall clock expires nothing.
type clock struct {
	now   func() time.Time
	since func(time.Time) time.Duration // reads one clock, where now reads two
	start time.Time
	// stepped is the skew that an earlier program of this process had come to.
	stepped tube.Time
}

func newClock(now func() time.Time) clock {
	if now == nil {
		return clock{now: time.Now, since: time.Since, start: time.Now()}
	}
	return clock{now: now, since: func(t time.Time) time.Duration { return now().Sub(t) }, start: now()}
}

func (c *clock) read() tube.Time {
	return tube.Time(c.start.UnixNano()) + tube.Time(c.since(c.start)) - c.stepped
}

// skew returns how far the wall clock has been stepped, less the jitter of
// reading two clocks.
func (c *clock) skew() tube.Time {
	wall := c.now()
	stepped := wall.Round(0).Sub(c.start) - wall.Sub(c.start) // Round drops the monotonic reading
	return c.stepped + tube.Time(stepped.Truncate(time.Millisecond))
}
