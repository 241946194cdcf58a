package server

import (
	"slices"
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

func (s *Server) wallClock() tube.Time { return s.now + s.skew }

func (s *Server) setSchedules(schedules []schedule.Schedule, wallClock tube.Time) {
	versions := map[string]uint32{}
	for i := range schedules {
		versions[schedules[i].Name] = schedules[i].Times.Checksum()
	}
	s.scheduler.SetSchedules(versions, wallClock)
	s.setTimetable(schedules)
}

func (s *Server) setTimetable(schedules []schedule.Schedule) {
	s.timetable = timetable{schedules: schedules, next: make([]tube.Time, len(schedules))}
	for i := range schedules {
		s.timetable.next[i] = nextRun(&schedules[i], s.scheduler.Schedule(schedules[i].Name).Last)
	}
}

func nextRun(of *schedule.Schedule, after tube.Time) tube.Time {
	next := of.Times.Next(time.Unix(0, int64(after)))
	if next.IsZero() {
		return tube.Never
	}
	return tube.Time(next.UnixNano())
}

// keepsTimetable reports whether it is for this server to say that a run is due.
func (s *Server) keepsTimetable() bool {
	return len(s.timetable.schedules) > 0 && (s.replica == nil || s.replica.leads())
}

// nextScheduleCheck is a time on the server's clock.
func (s *Server) nextScheduleCheck() tube.Time {
	if !s.keepsTimetable() {
		return tube.Never
	}
	return min(s.timetable.earliest, s.wallClock()+wallCheck) - s.skew
}

func (s *Server) runSchedules() {
	t, now := &s.timetable, s.wallClock()
	if now < t.earliest || !s.keepsTimetable() {
		return
	}
	t.earliest = tube.Never
	for i := range t.schedules {
		if due, at := &t.schedules[i], t.next[i]; at <= now {
			if nextRun(due, at) <= now {
				at = now // one run makes up for all that were missed
			}
			switch last := s.scheduler.Schedule(due.Name).Last; {
			case s.replica != nil:
				// A node that drains, or is short of memory, does not speak for the cluster.
				s.replica.Propose(appendNumbers(appendBytes([]byte{entryRun}, due.Name), uint64(last), uint64(at)))
			case s.refusePut(nil, len(due.Body)) == "":
				s.fire(due.Name, last, at)
			}
		}
		if t.next[i] <= now {
			t.earliest = min(t.earliest, now+retryRun)
		} else {
			t.earliest = min(t.earliest, t.next[i])
		}
	}
}

// fire runs a schedule if its last run is the given one: two leaders may each
// name their own time for the next.
func (s *Server) fire(name string, last, at tube.Time) {
	t := &s.timetable
	i := slices.IndexFunc(t.schedules, func(one schedule.Schedule) bool { return one.Name == name })
	if i < 0 || last != s.scheduler.Schedule(name).Last {
		return
	}
	due := &t.schedules[i]
	s.scheduler.Fire(&tube.Run{Schedule: name, At: at, Tube: due.Tube, Priority: due.Priority, TTR: due.TTR, Body: due.Body})
	t.next[i] = nextRun(due, at)
	t.earliest = min(t.earliest, t.next[i])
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
