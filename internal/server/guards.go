package server

import (
	"fmt"

	"beanpole/internal/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// denied answers a command that the access rules forbid. Of the protocol's
// words, this is the one that every known client raises as an error.
const denied = protocol.InternalError

// A guard returns why a client may not run a command, or nothing if it may.
// It is only asked about clients that have a permit.
type guard func(*Server, *conn, *protocol.Command) (reason string)

// Looking at a job is part both of working it and of managing it.
const inspect = access.Consume | access.Administer

func anyone(*Server, *conn, *protocol.Command) string { return "" }

func anyoneKnown(_ *Server, c *conn, _ *protocol.Command) string {
	if c.permit.AllowsAnything() {
		return ""
	}
	return "no rule covers this client"
}

func administrator(_ *Server, c *conn, _ *protocol.Command) string {
	if c.permit.AllowsEverywhere(access.Administer) {
		return ""
	}
	return `needs the right to administer "*"`
}

func needs(c *conn, rights access.Rights, name string) string {
	if c.permit.Allows(rights, name) {
		return ""
	}
	return fmt.Sprintf("needs the right to %s the tube %s", rights, name)
}

func onUsed(rights access.Rights) guard {
	return func(_ *Server, c *conn, _ *protocol.Command) string { return needs(c, rights, c.client.Used()) }
}

func onNamed(rights access.Rights) guard {
	return func(s *Server, c *conn, cmd *protocol.Command) string {
		return needs(c, rights, s.scheduler.Intern(cmd.Tube))
	}
}

func onJob(rights access.Rights) guard {
	return func(s *Server, c *conn, cmd *protocol.Command) string {
		if job := s.scheduler.Describe(cmd.ID); job != nil {
			return needs(c, rights, job.Tube)
		}
		return anyoneKnown(s, c, cmd)
	}
}

// andDestination adds to a guard the tube that jobs would go to.
func andDestination(source guard) guard {
	return func(s *Server, c *conn, cmd *protocol.Command) string {
		if reason := source(s, c, cmd); reason != "" {
			return reason
		}
		if cmd.To != nil {
			return needs(c, access.Administer, string(cmd.To))
		}
		if job := s.scheduler.Describe(cmd.ID); job != nil && job.Origin != "" {
			return needs(c, access.Administer, job.Origin)
		}
		return ""
	}
}

// watcher lets anyone watch the default tube: all clients start that way, and
// some libraries go back to it. A reserve passes over a tube that is not allowed.
func watcher(s *Server, c *conn, cmd *protocol.Command) string {
	if string(cmd.Tube) == tube.DefaultTube {
		return ""
	}
	return needs(c, access.Consume, s.scheduler.Intern(cmd.Tube))
}

func reserver(_ *Server, c *conn, _ *protocol.Command) string {
	if c.client.Barred() {
		return "needs the right to consume one of the tubes that it watches"
	}
	return ""
}

// allowed checks a command against the permit of a client that has one, and logs a denial.
func (s *Server) allowed(c *conn, cmd *protocol.Command) bool {
	reason := handlers[cmd.Verb].guard(s, c, cmd)
	if reason != "" {
		s.refuse(c, forAccess).Stringer("command", cmd.Verb).Str("reason", reason).Msg("denied a command")
	}
	return reason == ""
}

func (s *Server) setPermit(c *conn, permit *access.Permit) {
	c.permit = permit
	s.scheduler.Bar(c.client, func(name string) bool { return !permit.Allows(access.Consume, name) })
}
