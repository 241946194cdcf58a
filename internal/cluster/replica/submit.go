package replica

import (
	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/protocol"
	"beanpole/tube"
)

// Submit sends an input on its way through the log. Clients.Applied follows when
// the engine has had it. Submit keeps no hold on the input's command.
func (r *Replica) Submit(in engine.Input) {
	if in.Kind == engine.Command {
		r.checkLevel(in.Command)
	}
	if r.engine.Level() < engine.ThirdLevel {
		in.UnsentFrom = 0
	}
	r.outbox.open = appendInput(r.outbox.openUrgently(), in)
}

// checkLevel turns a command that some member could not read into a line that is
// no command, and that is answered with the reason.
func (r *Replica) checkLevel(cmd *protocol.Command) {
	what, level := cmd.Verb.String(), r.levelOf(cmd.Verb)
	if engine.Erases(cmd) {
		what, level = "erasing finished jobs", engine.ThirdLevel
	}
	if cmd.Filter != nil && level <= r.engine.Level() && r.engine.Level() < engine.ThirdLevel {
		if name, ok := engine.LaterCondition(cmd); ok {
			what, level = "the condition "+name, engine.ThirdLevel
		}
	}
	if level > r.engine.Level() {
		reason := r.levelError(what, level)
		*cmd = protocol.Command{Fault: protocol.UnknownCommand + protocol.Reply(" "+reason.Error())}
	}
}

// SubmitRun proposes a run of a schedule. It is for the leader.
func (r *Replica) SubmitRun(run engine.Run) { r.proposer.Propose(runEntry(run)) }

// Propose ends a pass of the loop with whatever there is to propose. It returns
// when, by the node's clock, there will be more.
func (r *Replica) Propose(now, wallClock tube.Time) (next tube.Time) {
	next = min(r.watchRules(now), r.proposeRules(now, wallClock), r.sendInputs(now), r.watchProgress(now))
	if r.Leads() {
		next = min(next, r.proposeTick(now), r.proposeChanges(now))
	}
	return next
}

func (r *Replica) sendInputs(now tube.Time) (next tube.Time) {
	switch next = tube.Never; {
	case len(r.outbox.open) == 0 || r.awaitsFirstRules():
	case r.outbox.sealAt > now:
		next = r.outbox.sealAt
	default:
		r.appendTally()
		r.outbox.seal()
	}
	if r.status.Leader == 0 || r.leaving {
		return tube.Never
	}
	r.outbox.send(now, r.proposeBatch)
	return min(next, r.outbox.nextSend())
}

func (r *Replica) proposeBatch(number uint64, inputs []byte) {
	entry := make([]byte, 0, 64+len(r.status.Name)+len(inputs))
	entry = codec.AppendNumbers(entry, entryInputs, r.status.ID, r.outbox.incarnation, number)
	if number == 0 {
		entry = codec.AppendBytes(codec.AppendNumbers(entry, r.shared.epochOf(r.status.ID)), r.status.Name)
	}
	r.proposer.Propose(append(entry, inputs...))
}
