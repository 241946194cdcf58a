package engine

import (
	"cmp"
	"strconv"

	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// finishedState is the state of the jobs that only the history has.
const finishedState = filter.FinishedState

// finishedCursor is the first half of a cursor among finished jobs. The second is an event's sequence.
const finishedCursor = 1

// A pastTube is a tube whose history is being gone through. One that has no job or client left
// may still have a history, and is found unless that is empty too.
type pastTube struct {
	name  string
	found bool
}

func (e *Engine) pastTube(name string) *pastTube {
	keep, _ := e.scheduler.Retention().Of(name)
	return &pastTube{name, keep > 0 || e.scheduler.Known(name, e.scheduler.Now())}
}

func (t *pastTube) is(name string) bool { return name == t.name }

// noting has the tube found once visit is given an event.
func (t *pastTube) noting(visit func(*history.Event) bool) func(*history.Event) bool {
	return func(event *history.Event) bool {
		t.found = true
		return visit(event)
	}
}

func (t *pastTube) ifFound(found answer) answer {
	if !t.found {
		return answerWord(protocol.NotFound)
	}
	return found
}

// matchesEnd applies a filter to the end of a job or an attempt. Any goroutine may call it.
func matchesEnd(f *filter.Filter, r *reading, event *history.Event) bool {
	end := filter.End{At: event.At, Outcome: event.Outcome, Class: event.Class, Story: event.Story, Reason: event.Reason}
	if !f.MatchEnd(&event.Job, &end, r.now) {
		return false
	}
	if !f.ReadsBody() {
		return true
	}
	end.Client = []byte(event.Client.Name)
	return f.MatchBody(&event.Job, &end, event.Body, int(r.level))
}

// findFinished is find-jobs for the finished jobs.
func (e *Engine) findFinished(s *Session, cmd *protocol.Command) {
	c, ok := selectorOf(s, cmd, 0)
	if !ok {
		return
	}
	if cmd.Cursor != [2]uint64{} && (cmd.Cursor[0] != finishedCursor || cmd.Cursor[1] == 0) {
		s.reply(protocol.BadFormat)
		return
	}
	t, left, before := e.pastTube(c.Tube), cmp.Or(cmd.Count, defaultPage), cmd.Cursor[1]
	t.found = t.found || before != 0
	e.inquire(s, c, Scan, func(r *reading) answer {
		d, matches := new(protocol.Document), c.endMatcher(r).matches
		r.scan(history.Query{Tube: t.is, Before: before, Finished: true, Bodies: true}, t.noting(func(end *history.Event) bool {
			if matches(end) {
				d.Entry()
				addFinished(d, end, r.now)
				d.Cursor([2]uint64{finishedCursor, end.Sequence})
				left--
			}
			return left > 0
		}))
		return t.ifFound(answerEntries(d))
	})
}

// countFinished is count-jobs for the finished jobs.
func (e *Engine) countFinished(s *Session, cmd *protocol.Command) {
	c, ok := selectorOf(s, cmd, 0)
	if !ok {
		return
	}
	t := e.pastTube(c.Tube)
	e.inquire(s, c, Scan, func(r *reading) answer {
		var counted tally
		matches := c.endMatcher(r).matches
		r.scan(history.Query{Tube: t.is, Finished: true, Bodies: c.filter.ReadsBody()}, t.noting(func(end *history.Event) bool {
			if matches(end) {
				counted.add(nil, tube.Cursor{}, &end.Job)
			}
			return true
		}))
		return t.ifFound(counted.reply)
	})
}

// addFinished describes a job by the event that has ended it, at a time on the wall clock.
func addFinished(d *protocol.Document, end *history.Event, now tube.Time) {
	job := &end.Job
	d.Number("id", job.ID)
	d.Text("tube", job.Tube)
	d.Literal("state", finishedState)
	d.Number("pri", uint64(job.Priority))
	d.Number("age", wholeSeconds(max(0, now-job.Created)))
	d.Number("delay", uint64(job.Delay))
	d.Number("ttr", uint64(job.TTR))
	d.Number("reserves", uint64(job.Reserves))
	d.Number("timeouts", uint64(job.Timeouts))
	d.Number("releases", uint64(job.Releases))
	d.Number("buries", uint64(job.Buries))
	d.Number("kicks", uint64(job.Kicks))
	d.Number("size", uint64(job.Size))
	d.Number("attempts", uint64(job.Attempts))
	addIfSet(d, "origin", job.Origin)
	addIfSet(d, "group", job.Group)
	addIfSet(d, "class", string(end.Class))
	d.Literal("body-kept", strconv.FormatBool(end.HasBody))
	d.Literal("event", eventNames[end.Kind])
	addCircumstances(d, end)
}
