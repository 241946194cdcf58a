package engine

import (
	"fmt"

	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// Denied answers a command that the access rules forbid. Of the protocol's
// words, this is the one that every known client raises as an error.
const Denied = protocol.InternalError

// A guard decides whether a client that has a permit may run a command.
type guard struct {
	// rights are those of which the command needs one, or zero for none.
	rights access.Rights
	// tube returns the tube that they are needed for. It is nil if there is no single one.
	tube func(*Engine, *Session, *protocol.Command) string
	// check returns why the client may not run the command, or nothing if it may.
	check func(*Engine, *Session, *protocol.Command) (reason string)
}

// Allows reports whether a session's permit covers a command, and tells its
// output of a denial.
func (e *Engine) Allows(s *Session, cmd *protocol.Command) bool {
	if s.permit == nil {
		return true
	}
	reason := table[cmd.Verb].guard.check(e, s, cmd)
	if reason != "" && s.out != nil {
		s.out.Refused(Refusal{Cause: NoRight, Verb: cmd.Verb, Reason: reason})
	}
	return reason == ""
}

const (
	// Removing a job is part both of working it and of managing it.
	remove = access.Consume | access.Administer
	// So is looking at it.
	inspect = remove | access.Observe
	// Looking at the server as a whole is not a worker's business.
	oversee = access.Administer | access.Observe
)

var (
	anyone        = guard{check: func(*Engine, *Session, *protocol.Command) string { return "" }}
	anyoneKnown   = guard{rights: access.Any, check: needsARule}
	administrator = everywhere(access.Administer)
	observer      = guard{rights: oversee, check: needsToObserve}
	watcher       = guard{rights: access.Consume, check: needsToWatch}
	reserver      = guard{rights: access.Consume, check: needsAWatchedTube}
)

func needs(s *Session, rights access.Rights, name string) string {
	if s.permit.Allows(rights, name) {
		return ""
	}
	return fmt.Sprintf("needs the right to %s the tube %s", rights, name)
}

func everywhere(rights access.Rights) guard {
	return guard{rights: rights, check: func(_ *Engine, s *Session, _ *protocol.Command) string {
		if s.permit.AllowsEverywhere(rights) {
			return ""
		}
		return fmt.Sprintf(`needs the right to %s "*"`, rights)
	}}
}

// onTube guards the tube that find returns. If that finds none, the command is left to say so.
func onTube(rights access.Rights, find func(*Engine, *Session, *protocol.Command) string) guard {
	return guard{rights, find, func(e *Engine, s *Session, cmd *protocol.Command) string {
		if name := find(e, s, cmd); name != "" {
			return needs(s, rights, name)
		}
		return needsARule(e, s, cmd)
	}}
}

func onUsed(rights access.Rights) guard {
	return onTube(rights, func(_ *Engine, s *Session, _ *protocol.Command) string { return s.Used() })
}

func onNamed(rights access.Rights) guard {
	return onTube(rights, func(e *Engine, _ *Session, cmd *protocol.Command) string { return e.scheduler.Intern(cmd.Tube) })
}

func onJob(rights access.Rights) guard {
	return onTube(rights, func(e *Engine, _ *Session, cmd *protocol.Command) string {
		if job := e.scheduler.Describe(cmd.ID); job != nil {
			return job.Tube
		}
		return ""
	})
}

// andDestination adds to a guard the tube that jobs would go to.
func andDestination(source guard) guard {
	return guard{source.rights, source.tube, func(e *Engine, s *Session, cmd *protocol.Command) string {
		if reason := source.check(e, s, cmd); reason != "" {
			return reason
		}
		if cmd.To != nil {
			return needs(s, access.Administer, string(cmd.To))
		}
		if job := e.scheduler.Describe(cmd.ID); job != nil && job.Origin != "" {
			return needs(s, access.Administer, job.Origin)
		}
		return ""
	}}
}

func needsARule(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.permit.AllowsAnything() {
		return ""
	}
	return "no rule covers this client"
}

// needsToObserve is for a command that itself leaves out what the client may not see.
func needsToObserve(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.permit.AllowsSomewhere(access.Observe) || s.permit.AllowsEverywhere(access.Administer) {
		return ""
	}
	return `needs the right to observe a tube, or to administer "*"`
}

// needsToWatch lets anyone watch the default tube: all clients start that way, and
// some libraries go back to it. A reserve passes over a tube that is not allowed.
func needsToWatch(e *Engine, s *Session, cmd *protocol.Command) string {
	if string(cmd.Tube) == tube.DefaultTube {
		return ""
	}
	return needs(s, access.Consume, e.scheduler.Intern(cmd.Tube))
}

func needsAWatchedTube(_ *Engine, s *Session, _ *protocol.Command) string {
	if s.client.Barred() {
		return "needs the right to consume one of the tubes that it watches"
	}
	return ""
}
