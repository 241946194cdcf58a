package server

import (
	"beanpole/internal/config/access"
	"beanpole/internal/engine"
	"beanpole/internal/sys/audit"
	"beanpole/protocol"
)

// audit logs a change that one of this server's own clients has made.
func (s *Server) audit(by access.Peer, c engine.Change) {
	line := audit.Line{
		Command: c.Verb.String(), Count: c.Count, Tube: c.Tube, To: c.To, Job: c.Job, Again: c.Again, State: c.State,
		Filters: c.Filters, Incomplete: c.Incomplete, Peer: &by,
		Group: c.Group, Connection: c.Connection, Node: c.Node, Address: c.Address,
	}
	switch c.Verb { // for these, zero says something too
	case protocol.PauseTube, protocol.SetPause, protocol.PauseGroup:
		line.Seconds = &c.Seconds
	case protocol.Drain, protocol.DrainCluster:
		line.On = &c.On
	default:
	}
	line.Write(s.log)
}
