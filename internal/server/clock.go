package server

import (
	"time"

	"beanpole/tube"
)

// The clock starts at the wall clock's time, and follows the monotonic clock
// from there, so that stepping the wall clock expires nothing.
type clock struct {
	now   func() time.Time
	start time.Time
}

func newClock(now func() time.Time) clock {
	if now == nil {
		now = time.Now
	}
	return clock{now, now()}
}

func (c *clock) started() tube.Time { return tube.Time(c.start.UnixNano()) }

// read also returns how far the wall clock has been stepped, less the jitter
// of reading two clocks.
func (c *clock) read() (now, skew tube.Time) {
	wall := c.now()
	now = c.started() + tube.Time(wall.Sub(c.start))
	return now, tube.Time(time.Duration(wall.UnixNano() - int64(now)).Truncate(time.Millisecond))
}
