package engine

import (
	"beanpole/internal/payload"
	"beanpole/tube"
)

// Recent is what a client's own process remembers of the jobs that the client no longer holds.
// It is no shared state, so only the log and commands whose effect is Reads may depend on it.
type Recent struct {
	Laravel uint64   // the last Laravel job that the client was given, or zero
	Deleted tube.Job // the Laravel job that it has just deleted, unless the ID is zero
	Overrun Overrun  // likewise, a job that it has lost to a timeout
}

// An Overrun is a job that timed out while its worker was connected.
type Overrun struct {
	Job         uint64
	Tube, Class string
	Framework   payload.Framework
	From, Until tube.Time // of the reservation
}

// maxOverrunClass bounds what a session keeps of a class, which is the body's own text.
const maxOverrunClass = 200

// SetLateDeletes has f told when a client of this process deletes a job that it had lost to
// a timeout, and how long after the reservation. It must not call the engine back.
func (e *Engine) SetLateDeletes(f func(o *Overrun, took tube.Time)) { e.lateDelete = f }

func (s *Session) needRecent() *Recent {
	if s.recent == nil {
		s.recent = new(Recent)
	}
	return s.recent
}

// noteDelivery comes with the reply that gives a session a job.
func (s *Session) noteDelivery(id uint64, body []byte) {
	if s.forgetDeleted(); payload.IsLaravel(body) {
		s.needRecent().Laravel = id
	}
}

func (s *Session) forgetDeleted() {
	if s.recent != nil {
		s.recent.Deleted.ID = 0
	}
}

// noteOverrun keeps one job a second at most, since finding its class takes a pass over the body.
func (e *Engine) noteOverrun(event tube.Overrun) {
	e.noteTimeout(event)
	s, job := e.sessions.byClient[event.Client], event.Job
	if s == nil {
		return
	}
	if s.noteLoss(job, "timeout", job.At); s.out == nil {
		return
	}
	o := &s.needRecent().Overrun
	if o.Job != 0 && job.At < o.Until+tube.Second {
		return
	}
	*o = Overrun{Job: job.ID, Tube: job.Tube, From: event.Since, Until: job.At}
	id := job.ID
	readClass := func(body []byte, _ bool) {
		if class, framework := payload.AppendClass(nil, body); o.Job == id {
			o.Class, o.Framework = shortClass(class), framework
		}
	}
	if body, ok := e.bodies.Bytes(id); ok {
		readClass(body, ok)
	} else {
		e.bodies.Rescue(job, readClass)
	}
}

// deleteRecent is the delete of a session that has a Recent.
func (e *Engine) deleteRecent(s *Session, id uint64) (deleted bool) {
	r := s.recent
	if r.Overrun.Job == id && id != 0 {
		if e.lateDelete != nil && e.scheduler.Holder(id) != s.Client() {
			e.lateDelete(&r.Overrun, e.scheduler.Now()-r.Overrun.From)
		}
		r.Overrun = Overrun{}
	}
	job := e.scheduler.Describe(id)
	if job == nil {
		return false
	}
	was, isLaravel := *job, id == r.Laravel
	if !isLaravel { // it may hold several, or have got this one from another process
		body, _ := e.bodies.Bytes(id)
		isLaravel = payload.IsLaravel(body)
	}
	if !e.scheduler.Delete(s.client, id) {
		return false
	}
	if r.Deleted.ID = 0; isLaravel {
		r.Deleted = was
	}
	return true
}

// describeOrDeleted is for stats-job. Laravel deletes a job before it tells its listeners,
// and if one of them asks for the job's attempts in vain, a failure is never recorded.
func (e *Engine) describeOrDeleted(s *Session, id uint64) *tube.Job {
	if r := s.recent; r != nil && r.Deleted.ID == id && id != 0 {
		return &r.Deleted
	}
	return e.scheduler.Describe(id)
}
