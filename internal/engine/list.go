package engine

import (
	"cmp"

	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// A list comes a page at a time, which bounds how long it keeps other clients waiting.
const defaultPage = 100

func listTubesWatched(e *Engine, s *Session, _ *protocol.Command) {
	for name := range s.watched {
		if s.permit.Allows(access.Any, name) {
			e.document.Item(name)
		}
	}
	s.replyDocument(&e.document)
}

func listTubeUsed(_ *Engine, s *Session, _ *protocol.Command) {
	if s.out != nil {
		s.out.SetBuffer(protocol.Using.AppendName(s.out.Buffer(), s.Used()))
	}
}

func listJobs(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.existingTube(s, cmd)
	if !ok {
		return
	}
	left := cmp.Or(cmd.Count, defaultPage)
	from := tube.Cursor{Major: cmd.Cursor[0], Minor: cmd.Cursor[1]}
	for cursor, job := range e.scheduler.Jobs(name, statesOf(cmd)[0], from) {
		e.addListedJob(cursor, job)
		if left--; left == 0 {
			break
		}
	}
	s.replyEntries(&e.document)
}

func (e *Engine) addListedJob(at tube.Cursor, job *tube.Job) {
	e.document.Entry()
	e.addJob(job)
	e.document.Cursor([2]uint64{at.Major, at.Minor})
}

func scanJobs(e *Engine, s *Session, cmd *protocol.Command) {
	d, left := &e.document, cmp.Or(cmd.Count, defaultPage)
	for place, job := range e.scheduler.Scan(cmd.ID) {
		rank := job.Order
		if job.State == tube.Buried {
			rank = uint64(job.At)
		}
		d.Entry()
		d.Number("id", job.ID)
		d.Text("tube", job.Tube)
		d.Literal("state", job.State.String())
		d.Number("pri", uint64(job.Priority))
		d.Number("ttr", uint64(job.TTR))
		d.Number("time-left", e.timeLeft(job))
		d.Number("rank", rank)
		d.Number("place", place)
		if left--; left == 0 {
			break
		}
	}
	s.replyEntries(&e.document)
}
