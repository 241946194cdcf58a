package engine

import (
	"strconv"

	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// finishedState is the state of find-jobs and count-jobs for the jobs in the history.
const finishedState = "finished"

// outcomeWork is what it counts as to read an event from the history, beside its body.
const outcomeWork = 4 * jobWork

// beginOutcomes begins to read a tube's history, or answers why it cannot. A tube that has
// no job or client left may still have one.
func (e *Engine) beginOutcomes(s *Session, cmd *protocol.Command) (outcomes *history.Outcomes, now tube.Time) {
	name := string(cmd.Tube)
	if !e.scheduler.Known(name, e.scheduler.Now()) && e.scheduler.KeepFinished(name) == 0 {
		s.reply(protocol.NotFound)
		return nil, 0
	}
	now, _ = e.host.Clock()
	if outcomes = e.history.Outcomes(name, tube.Cursor{Major: cmd.Cursor[0], Minor: cmd.Cursor[1]}, now); outcomes == nil {
		s.reply(protocol.BadFormat)
	}
	return outcomes, now
}

// searchFinished begins a search whose findings get their jobs from found.
func (e *Engine) searchFinished(s *Session, cmd *protocol.Command, into findings, found func(tube.Cursor, *history.Event) (work int)) {
	c, ok := selectorOf(s, cmd, 0)
	if !ok {
		return
	}
	outcomes, now := e.beginOutcomes(s, cmd)
	if outcomes == nil {
		return
	}
	c.Began = now
	s.search = &search{selector: c, readsHistory: true, result: into, step: func(e *Engine, h *search) bool {
		for h.Credit > 0 && !into.isFull() {
			event := outcomes.Next()
			if event == nil {
				return true
			}
			if h.Credit -= outcomeWork; event.Ends() && e.matchesFinished(h, event) {
				h.Credit -= found(outcomes.Cursor(), event)
			}
		}
		return into.isFull()
	}}
}

func (e *Engine) matchesFinished(h *search, end *history.Event) bool {
	return h.pick(&end.Job, func() tube.Pick {
		body, _ := e.history.Body(end)
		return h.pickByBody(body, e.level)
	}) == tube.Take
}

func (p *page) addFinished(e *Engine, at tube.Cursor, end *history.Event) (work int) {
	p.entries.Entry()
	e.addFinished(&p.entries, end)
	p.entries.Cursor([2]uint64{at.Major, at.Minor})
	p.left--
	return 2 * entryWork
}

func (e *Engine) addFinished(d *protocol.Document, end *history.Event) {
	job := &end.Job
	now, _ := e.host.Clock()
	d.Number("id", job.ID)
	d.Text("tube", job.Tube)
	d.Literal("state", finishedState)
	d.Number("pri", uint64(job.Priority))
	d.Number("age", wholeSeconds(now-job.Created))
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
	d.Literal("body-kept", strconv.FormatBool(end.HasBody))
	d.Literal("event", eventNames[end.Kind])
	e.addCircumstances(d, end)
}
