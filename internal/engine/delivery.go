package engine

import (
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// A reserve or a peek is decided at once. If the job's body is not in memory, only the reply
// waits: the session is Awaiting, which no other node knows, and its host fetches the body.
//
// A peek then ends with ContinueReply. A reservation must not count unless it reaches the
// worker, so the host first submits Postpone. Later it submits Step, which confirms the
// reservation and replies, or GiveUp.

// Awaited is a reply that lacks its body.
type Awaited struct {
	Job  uint64 // zero for none
	Verb protocol.Verb
}

// Reserved reports whether the reply is to a reserve.
func (a Awaited) Reserved() bool { return a.Verb != protocol.Peek }

// Awaiting returns the reply that waits for its body, and has not been postponed.
func (s *Session) Awaiting() Awaited { return s.awaited }

// Unconfirmed returns the job of the session's postponed reservation, or zero.
func (s *Session) Unconfirmed() uint64 {
	if s.client == nil {
		return 0
	}
	return s.client.Unconfirmed()
}

// ReserveEnds is that of the session's tube.Client.
func (s *Session) ReserveEnds() (timeout, deadlineSoon tube.Time) { return s.client.ReserveEnds() }

// ConfirmWakeUps is for sessions whose node may die unnoticed. In a tube that counts
// attempts, the reservation of a reserve that had to wait is then postponed. The Step that
// confirms it shows that the node was still running, so the job may reach a worker.
func (e *Engine) ConfirmWakeUps() { e.confirms = true }

// endReserve is how the scheduler answers a reserve that had to wait.
func (e *Engine) endReserve(client *tube.Client, outcome tube.Outcome, job *tube.Job) {
	s := e.sessions.byClient[client.ID()]
	if outcome != tube.Granted || !e.confirms || e.legacy.neverConfirms || !e.scheduler.CountsAttempts(job.Tube) {
		e.answerReserve(s, outcome, job)
		return
	}
	if e.scheduler.Postpone(client, job.ID); s.out != nil {
		s.out.Resume()
	}
}

func (e *Engine) answerReserve(s *Session, outcome tube.Outcome, job *tube.Job) {
	switch outcome {
	case tube.Granted:
		e.replyGranted(s, protocol.Reserve, job)
	case tube.TimedOut:
		s.reply(protocol.TimedOut)
	case tube.DeadlineSoon:
		s.reply(protocol.DeadlineSoon)
	case tube.Waiting:
	}
}

func (e *Engine) replyGranted(s *Session, verb protocol.Verb, job *tube.Job) {
	if e.replyJob(s, verb, job); job != nil {
		s.puts = 0
		e.bodies.Served(job, s.awaited.Job == 0)
	}
}

// replyJob answers Peek, Reserve or ReserveJob with a job, or with NOT_FOUND for nil.
func (e *Engine) replyJob(s *Session, verb protocol.Verb, job *tube.Job) {
	if job == nil || s.out == nil {
		s.reply(protocol.NotFound)
		return
	}
	switch body, ok := e.bodies.Get(job.ID); {
	case !ok:
		s.awaited = Awaited{job.ID, verb}
		s.out.Resume()
	case verb == protocol.Peek:
		s.replyBody(protocol.Found, job.ID, body)
	default:
		s.noteDelivery(job.ID, body.Bytes)
		s.replyBody(protocol.Reserved, job.ID, body)
	}
}

// continuePeek follows the fetch of a peeked job's body.
func (e *Engine) continuePeek(s *Session) {
	id := s.awaited.Job
	if s.awaited = (Awaited{}); e.bodies.Damage(id) != bodies.Intact {
		s.reply(protocol.InternalError)
		return
	}
	e.replyJob(s, protocol.Peek, e.scheduler.Describe(id))
}

func (e *Engine) postpone(s *Session, reply Awaited) {
	s.awaited, s.byID = Awaited{}, reply.Verb == protocol.ReserveJob
	e.scheduler.Postpone(s.client, reply.Job)
}

// confirm is the Step of a postponed reservation. If that has ended meanwhile, the command
// goes on as if it had not been made.
func (e *Engine) confirm(s *Session) {
	id, verb := s.client.Unconfirmed(), protocol.Reserve
	if s.byID {
		s.byID, verb = false, protocol.ReserveJob
	}
	switch job := e.scheduler.Confirm(s.client); {
	case job != nil:
		s.puts = 0
		e.replyJob(s, verb, job)
	case verb == protocol.ReserveJob:
		e.replyGranted(s, verb, e.scheduler.ReserveJob(s.client, id))
	default:
		until, _ := s.client.ReserveEnds()
		outcome, job := e.scheduler.Reserve(s.client, until)
		if e.answerReserve(s, outcome, job); s.noWait {
			e.scheduler.Interrupt(s.client)
		}
	}
}

// BodyLost is a GiveUp's answer that is never sent. It is a node's SetAside of the postponed
// reservation's job, after which a Step or another GiveUp answers.
const BodyLost protocol.Reply = "BODY_LOST"

func (e *Engine) giveUp(s *Session, answer protocol.Reply) {
	if answer == BodyLost {
		e.scheduler.SetAside(s.client.Unconfirmed())
		return
	}
	if s.byID = false; s.sweep != nil && s.sweep.countName() != "" {
		s.sweep = nil
	}
	e.scheduler.TakeBack(s.client)
	s.reply(answer)
}

// SetAside buries a job whose body cannot be read, if a worker would get it, and reports
// whether it did. It is for a single server.
func (e *Engine) SetAside(id uint64) bool { return e.scheduler.SetAside(id) }

// PutBack undoes SetAside, unless the job has left the state in which that put it.
func (e *Engine) PutBack(id uint64) bool {
	job := e.scheduler.Describe(id)
	return job != nil && job.State == tube.Buried && e.scheduler.KickJob(id)
}
