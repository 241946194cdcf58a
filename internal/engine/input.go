package engine

import (
	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// A Kind is a sort of input.
type Kind uint8

// A session's first input is Connect, and its last is Disconnect or Evict.
const (
	Connect    Kind = iota // with Permit
	SetPermit              // with Permit, after the access rules have changed
	Command                // with Command
	Step                   // from NextStep: the session's last command goes on
	HangUp                 // with UnsentFrom: the client will send no more, and must not wait for a job
	Disconnect             // its jobs go back to their tubes
	Evict                  // like Disconnect, when the server is the cause and not the client
	Suspend                // the session is given no job from now on
	Resume                 // ends a Suspend
	Postpone               // with Reply; see delivery.go
	GiveUp                 // with Command, whose Fault is the answer: the postponed reservation is taken back
)

// An Input is one event in the life of a session. Whatever depends on the host,
// such as a want of memory or disk, was decided beforehand and travels in it.
type Input struct {
	Kind    Kind
	Session *Session

	Permit *access.Permit // nil allows everything
	// Command is answered with its Fault, if it has one, and does not run.
	Command *protocol.Command

	Jobs     int       // how many the step may go through
	NoRoom   bool      // the log cannot record the step, so the sweep ends with an error
	Verdicts *Verdicts // of the step's filter; may be nil

	Reply *Awaited
	// UnsentFrom is zero, or the time from which the client's reservations had not been sent
	// when the host saw it close. It needs ThirdLevel.
	UnsentFrom tube.Time
}

// Apply runs an input, and keeps no hold on its command. A session that is
// Waiting or Busy must not be given a command.
func (e *Engine) Apply(in Input) {
	if in.Session.Dismissed() && (in.Kind == Command || in.Kind == Resume) {
		return
	}
	e.actor = in.Session
	switch s := in.Session; in.Kind {
	case Connect:
		e.connect(s, in.Permit)
	case SetPermit:
		e.setPermit(s, in.Permit)
		e.reviewFiltering(s)
	case Command:
		e.execute(s, in.Command)
	case Step:
		e.step(s, in.Jobs, in.NoRoom, in.Verdicts)
	case Postpone:
		e.postpone(s, *in.Reply)
	case GiveUp:
		e.giveUp(s, in.Command.Fault)
	case HangUp:
		s.noWait = true
		e.scheduler.NoteHangUp(s.client, in.UnsentFrom)
		e.scheduler.Interrupt(s.client)
	case Disconnect, Evict:
		e.auditImports(s)
		e.disconnect(s, in.Kind)
	case Suspend, Resume:
		e.scheduler.SetSuspended(s.client, in.Kind == Suspend)
	}
	e.actor = nil
	if s := in.Session; s.changing != nil && s.sweep == nil {
		e.endChange(s, "disconnected")
	}
}

func (e *Engine) execute(s *Session, cmd *protocol.Command) {
	e.counts[cmd.Verb]++
	if cmd.Verb != protocol.ImportJob {
		e.auditImports(s)
	}
	if cmd.Verb == protocol.Put && cmd.Fault != protocol.JobTooBig {
		e.scheduler.CountProducer(s.client) // as in beanstalkd, even if the put is refused
	}
	// Commands that came in one read still happen one after another.
	e.scheduler.Advance(e.scheduler.Now()+1, 0)
	s.lost.job = 0
	switch row := &table[cmd.Verb]; {
	case cmd.Fault != "":
		if cmd.Fault == protocol.JobTooBig && s.out != nil { // only now is the tube known
			s.out.Refused(Refusal{Cause: JobTooBig, Tube: s.Used(), Size: int(cmd.Count)})
		}
		s.reply(cmd.Fault)
	case row.effect == Reads && s.out == nil: // nobody here wants the answer
	case s.permit != nil && !e.Allows(s, cmd):
		s.reply(Denied)
	case s.local && e.isAudited(s, cmd):
		e.runAudited(s, cmd)
	default:
		row.run(e, s, cmd)
	}
}

func (e *Engine) connect(s *Session, permit *access.Permit) {
	e.lastClient++
	s.opened, s.client = e.scheduler.Now(), e.scheduler.Connect(e.lastClient)
	e.sessions.add(s)
	if permit != nil {
		e.setPermit(s, permit)
	}
}

func (e *Engine) setPermit(s *Session, permit *access.Permit) {
	s.permit = permit
	s.limitPools(e.scheduler) // first, since Bar may open a pool to a waiting client
	e.scheduler.Bar(s.client, func(name string) bool { return !permit.Allows(access.Consume, name) })
}

func (e *Engine) disconnect(s *Session, kind Kind) {
	client := s.client
	e.symptoms.noteLeaving(client, e.scheduler.Now())
	s.client, s.sweep, s.awaited = nil, nil, Awaited{}
	e.DropReply(s)
	switch {
	case e.legacy.departsAtOnce:
		e.scheduler.Disconnect(client)
	case kind == Evict:
		e.scheduler.Evict(client)
	default:
		e.scheduler.Depart(client)
	}
	e.sessions.remove(client.ID())
}

// DropReply ends a session's long reply, if it has one. That changes no shared state.
func (e *Engine) DropReply(s *Session) {
	e.dropListing(s)
	e.dropSearch(s)
	e.dropCensus(s)
}
