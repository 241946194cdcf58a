package server

import (
	"maps"
	"slices"

	"beanpole/internal/access"
	"beanpole/internal/cluster"
	"beanpole/protocol"
	"beanpole/tube"
)

// Whatever this file does to the scheduler must follow from the entries alone.

func (s *Server) apply(entry cluster.Entry) error {
	r := s.replica
	s.scheduler.Advance(tube.Time(entry.Time), slice)
	in := entryReader{rest: entry.Data}
	switch kind := in.number(); kind {
	case entryInputs:
		s.applyBatch(&in)
	case entryEvict:
		if node, epoch := in.number(), in.number(); epoch != 0 && epoch == r.epochOf(node) {
			s.endSession(node)
		}
	case entryRules:
		s.applyRules(&in, tube.Time(in.number()))
	case entryRun:
		s.fire(string(in.bytes()), tube.Time(in.number()), tube.Time(in.number()))
	case entryTick:
	default:
		in.fail()
	}
	r.tickAt, s.lastTurn = 0, s.now
	return in.err
}

func (s *Server) applyBatch(in *entryReader) {
	r := s.replica
	node, session, number := in.number(), in.number(), in.number()
	if number == 0 {
		epoch, name := in.number(), in.bytes()
		if in.err != nil || epoch != r.epochOf(node) {
			return
		}
		s.endSession(node)
		r.origins[node] = &origin{name: string(name), session: session, epoch: r.lastEpoch, conns: map[uint64]*conn{}}
	}
	from := r.origins[node]
	if from == nil || from.session != session || from.nextBatch != number {
		return // a copy, or one that has overtaken another and will come again
	}
	from.nextBatch++
	own := session == r.session
	if own {
		r.applied(s.now)
	}
	for len(in.rest) > 0 {
		s.applyInput(in, from, own)
		if s.produced > maxProduced {
			_ = s.settle() // only a journal can fail it
		}
	}
}

func (s *Server) applyInput(in *entryReader, from *origin, own bool) {
	kind, id := in.number(), in.number()
	c := from.conns[id]
	if kind == inputConnect {
		if c = s.links[id]; !own || c == nil {
			c = remoteConn(id)
		}
		from.conns[id] = c
	}
	if c == nil {
		in.fail()
		return
	}

	switch kind {
	case inputConnect:
		c.peer, c.node = readJSON[access.Peer](in), from.name
		s.replica.lastClient++
		s.connect(c, s.replica.lastClient, readJSON[*access.Permit](in))
	case inputPermit:
		s.setPermit(c, readJSON[*access.Permit](in))
	case inputCommand:
		if in.command(&s.command); in.err == nil {
			s.execute(c, &s.command)
		}
		s.command = protocol.Command{}
	case inputStep:
		for c.budget = slice; c.budget > 0 && c.sweep != nil; {
			s.continueSweep(c)
		}
	case inputHangUp:
		s.stopWaiting(c)
	case inputDisconnect:
		s.disconnect(c)
		delete(from.conns, id)
	default:
		in.fail()
	}

	if !c.closed {
		if c.pending--; c.pending == 0 {
			c.pendingBytes, c.barrier = 0, false
		}
		c.stalled = c.stalled || c.sweep != nil
		s.touch(c)
	}
}

// remoteConn stands for a client that this node has no link to.
func remoteConn(id uint64) *conn { return &conn{id: id, finished: true, closed: true} }

// endSession disconnects a node's clients, and starts its next epoch.
func (s *Server) endSession(node uint64) {
	r := s.replica
	r.lastEpoch++
	old := r.origins[node]
	r.origins[node] = &origin{epoch: r.lastEpoch}
	switch {
	case old != nil && old.session == r.session:
		s.resign("the cluster had given this node up")
	case node == r.status.ID && !r.joined():
		r.sent = 0 // what was sent expects the old epoch
	}
	if old == nil {
		return
	}
	ids := slices.Sorted(maps.Keys(old.conns))
	// First, or the jobs of one would go to the next and use up an attempt.
	for _, id := range ids {
		s.stopWaiting(old.conns[id])
	}
	for _, id := range ids {
		s.disconnect(old.conns[id])
	}
}
