package engine

import "beanpole/protocol"

// There are two drain modes, and either refuses puts but those of workers. A process's own is the host's
// concern. A cluster's is shared state, so that it binds every node from the same
// entry on, and also a node that starts later.

// ClusterDrains reports whether all nodes refuse puts.
func (e *Engine) ClusterDrains() bool { return e.clusterDrains }

// drain does not answer ACCEPTING while the cluster's mode still refuses puts.
func drain(e *Engine, s *Session, cmd *protocol.Command) {
	e.host.SetDraining(cmd.On)
	s.replyDraining(cmd.On || e.clusterDrains)
}

func drainCluster(e *Engine, s *Session, cmd *protocol.Command) {
	if s.origin.Node == "" { // a single server needs only one mode
		drain(e, s, cmd)
		return
	}
	e.clusterDrains = cmd.On
	s.replyDraining(cmd.On)
}

func (s *Session) replyDraining(on bool) {
	if on {
		s.reply(protocol.Draining)
	} else {
		s.reply(protocol.Accepting)
	}
}
