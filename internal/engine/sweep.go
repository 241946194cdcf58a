package engine

import (
	"beanpole/protocol"
	"beanpole/tube"
)

// SweepStep is the fewest jobs that a Step goes through. Their records fit in
// the margin that the journal keeps on a full disk.
const SweepStep = 8

// A sweep is a command that works on many jobs. It goes on in Step inputs, so
// that other clients' commands can run in between.
type sweep struct {
	tube.Sweep
	word     protocol.Reply // answers it, with the number of jobs
	selector                // zero if it takes all jobs
}

// StepEffect returns the effect of the session's next Step.
func (s *Session) StepEffect() Effect {
	if s.sweep != nil && s.sweep.word == protocol.Moved {
		return Grows
	}
	return Logs
}

func (e *Engine) step(s *Session, jobs int, noRoom bool, verdicts *Verdicts) {
	if s.Unconfirmed() != 0 {
		e.confirm(s)
	}
	e.takeVerdicts(verdicts)
	for ; jobs > 0 && s.sweep != nil; jobs -= SweepStep {
		switch {
		case noRoom:
			s.reply(protocol.OutOfMemory)
			s.sweep = nil
		case e.stepSweep(s.sweep):
			s.reply(s.sweep.word, uint64(s.sweep.Count()))
			e.remembered.remove(s.sweep.countName()) // a repeated command must not kick a job twice
			s.sweep = nil
		}
	}
}

func (e *Engine) stepSweep(w *sweep) (ended bool) {
	if w.isFiltered() {
		return e.stepPicking(w)
	}
	return e.scheduler.Step(&w.Sweep, SweepStep)
}

func kick(e *Engine, s *Session, cmd *protocol.Command) {
	s.sweep = &sweep{Sweep: e.scheduler.Kick(s.client, cmd.Count), word: protocol.Kicked}
}

func kickJobs(e *Engine, s *Session, cmd *protocol.Command) {
	if state := statesOf(cmd)[0]; state == tube.Ready {
		s.reply(protocol.BadFormat)
	} else if name, ok := e.existingTube(s, cmd); ok {
		s.sweep = &sweep{Sweep: e.scheduler.KickAll(name, state, cmd.Count), word: protocol.Kicked}
	}
}

func flushTube(e *Engine, s *Session, cmd *protocol.Command) {
	if Erases(cmd) {
		e.eraseFinished(s, cmd)
	} else if name, ok := e.existingTube(s, cmd); ok {
		e.keepPause(name)
		s.sweep = &sweep{Sweep: e.scheduler.Flush(name, statesOf(cmd)...), word: protocol.Flushed}
	}
}

func moveJobs(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.existingTube(s, cmd)
	if !ok {
		return
	}
	if to, ok := e.possibleTube(s, cmd.To); ok {
		e.keepPause(name)
		s.sweep = &sweep{Sweep: e.scheduler.MoveAll(name, to, statesOf(cmd)...), word: protocol.Moved}
	}
}

func returnJobs(e *Engine, s *Session, cmd *protocol.Command) {
	if name, ok := e.existingTube(s, cmd); ok {
		e.keepPause(name)
		s.sweep = &sweep{Sweep: e.scheduler.ReturnAll(name), word: protocol.Moved}
	}
}

// statesOf returns the state that a command names, or none.
func statesOf(cmd *protocol.Command) []tube.State {
	for _, state := range [...]tube.State{tube.Ready, tube.Reserved, tube.Delayed, tube.Buried} {
		if state.String() == cmd.State {
			return []tube.State{state}
		}
	}
	return nil
}
