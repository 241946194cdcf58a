package server

import (
	"time"

	"beanpole/internal/access"
	"beanpole/internal/schedule"
	"beanpole/protocol"
	"beanpole/tube"
)

// The longest that the loop sleeps while there are schedules, since the wall
// clock may be stepped, and how soon it tries again a run that was refused.
const (
	wallCheck = 60 * tube.Second
	retryRun  = tube.Second
)

// A timetable knows when each schedule is next due, by the wall clock.
type timetable struct {
	schedules []schedule.Schedule
	next      []tube.Time
	earliest  tube.Time
}

func (s *Server) wallClock() tube.Time { return s.scheduler.Now() + s.skew }

func (s *Server) setSchedules(schedules []schedule.Schedule) {
	var names []string
	for i := range schedules {
		names = append(names, schedules[i].Name)
	}
	s.scheduler.SetSchedules(names, s.wallClock())
	s.timetable = timetable{schedules: schedules, next: make([]tube.Time, len(schedules))}
	for i, name := range names {
		s.timetable.next[i] = nextRun(&schedules[i], s.scheduler.Schedule(name).Last)
	}
}

func nextRun(of *schedule.Schedule, after tube.Time) tube.Time {
	next := of.Times.Next(time.Unix(0, int64(after)))
	if next.IsZero() {
		return tube.Never
	}
	return tube.Time(next.UnixNano())
}

// nextScheduleCheck is a time on the scheduler's clock.
func (s *Server) nextScheduleCheck() tube.Time {
	if len(s.timetable.schedules) == 0 {
		return tube.Never
	}
	return min(s.timetable.earliest, s.wallClock()+wallCheck) - s.skew
}

func (s *Server) runSchedules() {
	t, now := &s.timetable, s.wallClock()
	if now < t.earliest {
		return
	}
	t.earliest = tube.Never
	for i := range t.schedules {
		due := &t.schedules[i]
		if at := t.next[i]; at <= now {
			if s.refusePut(nil, len(due.Body)) != "" {
				t.earliest = min(t.earliest, now+retryRun)
				continue
			}
			if nextRun(due, at) <= now {
				at = now // one run makes up for all that were missed
			}
			s.scheduler.Fire(&tube.Run{
				Schedule: due.Name, At: at, Tube: due.Tube, Priority: due.Priority, TTR: due.TTR, Body: due.Body,
			})
			t.next[i] = nextRun(due, at)
		}
		t.earliest = min(t.earliest, t.next[i])
	}
}

// A Schedule is the state of one schedule.
type Schedule struct {
	schedule.Schedule
	State tube.Schedule
	Next  time.Time // zero if it will never run again
}

func (s *Server) schedules() []Schedule {
	all := make([]Schedule, len(s.timetable.schedules))
	for i, one := range s.timetable.schedules {
		all[i] = Schedule{Schedule: one, State: s.scheduler.Schedule(one.Name)}
		if next := s.timetable.next[i]; next != tube.Never {
			all[i].Next = time.Unix(0, int64(next)).In(one.Times.Zone())
		}
	}
	return all
}

func (s *Server) listSchedules(c *conn, _ *protocol.Command) {
	d := &s.document
	for _, one := range s.schedules() {
		if !c.permit.Allows(access.Any, one.Tube) {
			continue
		}
		d.Entry()
		d.Text("name", one.Name)
		d.Text("cron", one.Times.String())
		d.Text("timezone", one.Times.Zone().String())
		d.Text("tube", one.Tube)
		if !one.Next.IsZero() {
			d.Text("next", one.Next.Format(time.RFC3339))
		}
		d.Number("last-job", one.State.Job)
		d.Number("total-puts", one.State.Puts)
		d.Number("total-skips", one.State.Skips)
	}
	s.replyEntries(c)
}
