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
}

func newClock(now func() time.Time) clock {
	if now == nil {
		return clock{time.Now, time.Since, time.Now()}
	}
	return clock{now, func(t time.Time) time.Duration { return now().Sub(t) }, now()}
}

func (c *clock) started() tube.Time { return tube.Time(c.start.UnixNano()) }

func (c *clock) read() tube.Time { return c.started() + tube.Time(c.since(c.start)) }

// skew returns how far the wall clock has been stepped, less the jitter of
// reading two clocks.
func (c *clock) skew() tube.Time {
	wall := c.now()
	stepped := wall.Round(0).Sub(c.start) - wall.Sub(c.start) // Round drops the monotonic reading
	return tube.Time(stepped.Truncate(time.Millisecond))
}
