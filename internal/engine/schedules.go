package engine

import (
	"slices"
	"time"

	"beanpole/internal/config/access"
	"beanpole/internal/config/schedule"
	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// retryRun is how soon a run that was due, but did not happen, is tried again.
const retryRun = tube.Second

// A timetable knows when each schedule is next due. Its times, like all in this
// file, are the wall clock's.
type timetable struct {
	schedules []schedule.Schedule

	// The rest follows this host's zone data, so it is no shared state and must not
	// decide what an input does. Only a leader acts on it, by proposing a Run.
	next   []tube.Time
	lookAt tube.Time // when ForDueRuns next has anything to do
}

// A Run is one occasion of a schedule.
type Run struct {
	Schedule string
	// Last is the time of the schedule's previous run. Two leaders may each name
	// their own time for the run that follows it, and only the first counts.
	Last, At tube.Time
}

func (e *Engine) setSchedules(schedules []schedule.Schedule, wallClock tube.Time) {
	versions := map[string]uint32{}
	for i := range schedules {
		versions[schedules[i].Name] = schedules[i].Times.Checksum()
	}
	e.scheduler.SetSchedules(versions, wallClock)
	e.setTimetable(schedules)
}

func (e *Engine) setTimetable(schedules []schedule.Schedule) {
	e.timetable = timetable{schedules: schedules, next: make([]tube.Time, len(schedules))}
	for i := range schedules {
		e.timetable.next[i] = nextRun(&schedules[i], e.scheduler.Schedule(schedules[i].Name).Last)
	}
}

func nextRun(of *schedule.Schedule, after tube.Time) tube.Time {
	next := of.Times.Next(time.Unix(0, int64(after)))
	if next.IsZero() {
		return tube.Never
	}
	return tube.Time(next.UnixNano())
}

// NextRun returns when ForDueRuns should next be called.
func (e *Engine) NextRun() tube.Time {
	if len(e.timetable.schedules) == 0 {
		return tube.Never
	}
	return e.timetable.lookAt
}

// ForDueRuns visits each run that is due, with the size of its job. The caller
// gives the run to Fire, at once or through a cluster's log, or else it is
// visited again a second later.
func (e *Engine) ForDueRuns(now tube.Time, visit func(run Run, size int)) {
	t := &e.timetable
	t.lookAt = tube.Never
	for i := range t.schedules {
		if due, at := &t.schedules[i], t.next[i]; at <= now && !e.clusterDrains && !e.scheduler.PutAwaitsKeys(due.Tube) {
			if nextRun(due, at) <= now {
				at = now // one run makes up for all that were missed
			}
			visit(Run{Schedule: due.Name, Last: e.scheduler.Schedule(due.Name).Last, At: at}, len(due.Body))
		}
		if t.next[i] <= now {
			t.lookAt = min(t.lookAt, now+retryRun)
		} else {
			t.lookAt = min(t.lookAt, t.next[i])
		}
	}
}

// Fire puts a schedule's job, unless the schedule has gone or has run since, or the
// cluster drains.
func (e *Engine) Fire(run Run) {
	t := &e.timetable
	i := slices.IndexFunc(t.schedules, func(one schedule.Schedule) bool { return one.Name == run.Schedule })
	if i < 0 || e.clusterDrains || run.Last != e.scheduler.Schedule(run.Schedule).Last {
		return
	}
	due := &t.schedules[i]
	e.catchUpKeys(due.Tube)
	job := tube.NewJob{Priority: due.Priority, TTR: due.TTR, Body: due.Body, Keys: e.keysOf(due.Body, e.scheduler.KeyRules(due.Tube), nil)}
	job.Timeout = payload.Timeout(due.Body)
	e.firing = due.Name
	e.scheduler.Fire(&tube.Run{Schedule: due.Name, At: run.At, Tube: due.Tube, Job: job})
	e.firing = ""
	t.next[i] = nextRun(due, run.At)
	t.lookAt = min(t.lookAt, t.next[i])
}

// A Schedule is the state of one schedule.
type Schedule struct {
	schedule.Schedule
	State tube.Schedule
	Next  time.Time // zero if this host knows of no further run
}

// Schedules returns the state of every schedule.
func (e *Engine) Schedules() []Schedule {
	all := make([]Schedule, len(e.timetable.schedules))
	for i, one := range e.timetable.schedules {
		all[i] = Schedule{Schedule: one, State: e.scheduler.Schedule(one.Name)}
		if next := e.timetable.next[i]; next != tube.Never {
			all[i].Next = time.Unix(0, int64(next)).In(one.Times.Zone())
		}
	}
	return all
}

func listSchedules(e *Engine, s *Session, _ *protocol.Command) {
	d := &e.document
	for _, one := range e.Schedules() {
		if !s.permit.Allows(access.Any, one.Tube) {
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
	s.replyEntries(&e.document)
}
