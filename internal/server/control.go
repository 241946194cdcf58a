package server

import (
	"bytes"
	"maps"
	"slices"

	"beanpole/internal/config/access"
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// A Controller carries out the commands that are about the process and not the queue.
type Controller interface {
	// Reload is called on a goroutine of its own, and may call the server.
	Reload(by access.Peer) Reloaded
	// BeginUpgrade and LastUpgrade are called on the loop, and must not wait.
	BeginUpgrade(by access.Peer) Upgraded
	LastUpgrade() Upgraded
}

// Reloaded is the outcome of a reload.
type Reloaded struct {
	Files  []string // the kinds of those that were read
	Errors []string // one for each of the others
}

// Upgraded is the outcome of an upgrade in place, so far.
type Upgraded struct {
	State  protocol.UpgradeState
	Errors []string // why it has failed, or what the new program could not do
}

// reloads has the outcome of each connection's reload, which is nil while that runs.
type reloads map[*conn]*Reloaded

// control carries out a command whose effect is Controls, and reports whether it is done.
// The command is then a line that is no command, with the answer as its fault. So it is
// answered in its turn, and the other nodes of a cluster need not know the verb.
func (c *conn) control(cmd *protocol.Command) (done bool) {
	s, answer := c.server, cmd.Fault
	switch controller := s.config.Controller; {
	case answer != "":
	case c.pending.inputs > 0: // its permit may be among them
		c.pending.barrier = true
		return false
	case controller == nil && cmd.Verb != protocol.AllowLargePut:
		answer = protocol.UnknownCommand
	case !s.reloads.has(c) && !s.engine.Allows(c.session, cmd): // a reload may take its own client's right away
		answer = engine.Denied
	case cmd.Verb == protocol.AllowLargePut:
		answer, c.largePut = protocol.Accepting, true
	case cmd.Verb == protocol.Upgrade:
		answer = s.upgradeAnswer(controller.BeginUpgrade(c.peer()))
	case cmd.Verb == protocol.DescribeUpgrade:
		answer = s.upgradeAnswer(controller.LastUpgrade())
	default:
		outcome := c.awaitReload()
		if outcome == nil {
			return false
		}
		answer = reloadAnswer(outcome)
	}
	*cmd = protocol.Command{Fault: answer}
	return true
}

func (r reloads) has(c *conn) bool {
	_, ok := r[c]
	return ok
}

// awaitReload returns the outcome of the connection's reload, or has it wait for that.
func (c *conn) awaitReload() *Reloaded {
	s := c.server
	if outcome := s.reloads[c]; outcome != nil {
		delete(s.reloads, c)
		return outcome
	}
	if c.pending.barrier = true; s.reloads.has(c) {
		return nil
	}
	if s.reloads == nil {
		s.reloads = reloads{}
	}
	maps.DeleteFunc(s.reloads, func(other *conn, _ *Reloaded) bool { return other.closed })
	s.reloads[c] = nil
	go func(by access.Peer) {
		outcome := s.config.Controller.Reload(by)
		s.transport.Post(func() {
			s.reloads[c], c.pending.barrier = &outcome, false
			c.Resume()
		})
	}(c.peer())
	return nil
}

func reloadAnswer(outcome *Reloaded) protocol.Reply {
	var d protocol.Document
	d.Texts("reloaded", slices.Values(outcome.Files))
	d.Texts("errors", slices.Values(outcome.Errors))
	return asReply(&d)
}

func (s *Server) upgradeAnswer(outcome Upgraded) protocol.Reply {
	var d protocol.Document
	d.Text("state", string(outcome.State))
	d.Text("version", s.config.Version)
	d.Texts("errors", slices.Values(outcome.Errors))
	return asReply(&d)
}

// asReply leaves out the ending that the engine adds.
func asReply(d *protocol.Document) protocol.Reply {
	return protocol.Reply(bytes.TrimSuffix(d.AppendTo(nil), []byte(protocol.CRLF)))
}
