package engine

import (
	"fmt"

	"beanpole/internal/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// Denied answers a command that the access rules forbid. Of the protocol's
// words, this is the one that every known client raises as an error.
const Denied = protocol.InternalError

// A guard returns why a client may not run a command, or nothing if it may.
// It is only asked about clients that have a permit.
type guard func(*Engine, *Session, *protocol.Command) (reason string)

// Allows reports whether a session's permit covers a command, and tells its
// output of a denial.
func (e *Engine) Allows(s *Session, cmd *protocol.Command) bool {
	if s.permit == nil {
		return true
	}
	reason := table[cmd.Verb].guard(e, s, cmd)
	if reason != "" && s.out != nil {
		s.out.Refused(Refusal{Cause: NoRight, Verb: cmd.Verb, Reason: reason})
	}
	return reason == ""
}

// Looking at a job is part both of working it and of managing it.
const inspect = access.Consume | access.Administer

func anyone(*Engine, *Session, *protocol.Command) string { return "" }

func anyoneKnown(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.permit.AllowsAnything() {
		return ""
	}
	return "no rule covers this client"
}

func administrator(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.permit.AllowsEverywhere(access.Administer) {
		return ""
	}
	return `needs the right to administer "*"`
}

func needs(s *Session, rights access.Rights, name string) string {
	if s.permit.Allows(rights, name) {
		return ""
	}
	return fmt.Sprintf("needs the right to %s the tube %s", rights, name)
}

func onUsed(rights access.Rights) guard {
	return func(_ *Engine, s *Session, _ *protocol.Command) string { return needs(s, rights, s.client.Used()) }
}

func onNamed(rights access.Rights) guard {
	return func(e *Engine, s *Session, cmd *protocol.Command) string {
		return needs(s, rights, e.scheduler.Intern(cmd.Tube))
	}
}

func onJob(rights access.Rights) guard {
	return func(e *Engine, s *Session, cmd *protocol.Command) string {
		if job := e.scheduler.Describe(cmd.ID); job != nil {
			return needs(s, rights, job.Tube)
		}
		return anyoneKnown(e, s, cmd)
	}
}

// andDestination adds to a guard the tube that jobs would go to.
func andDestination(source guard) guard {
	return func(e *Engine, s *Session, cmd *protocol.Command) string {
		if reason := source(e, s, cmd); reason != "" {
			return reason
		}
		if cmd.To != nil {
			return needs(s, access.Administer, string(cmd.To))
		}
		if job := e.scheduler.Describe(cmd.ID); job != nil && job.Origin != "" {
			return needs(s, access.Administer, job.Origin)
		}
		return ""
	}
}

// watcher lets anyone watch the default tube: all clients start that way, and
// some libraries go back to it. A reserve passes over a tube that is not allowed.
func watcher(e *Engine, s *Session, cmd *protocol.Command) string {
	if string(cmd.Tube) == tube.DefaultTube {
		return ""
	}
	return needs(s, access.Consume, e.scheduler.Intern(cmd.Tube))
}

func reserver(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.client.Barred() {
		return "needs the right to consume one of the tubes that it watches"
	}
	return ""
}
