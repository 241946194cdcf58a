package server

import (
	"context"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/tube"
)

// A Cluster is a node's way to the others: a *cluster.Node.
type Cluster interface {
	replica.Proposer
	ConfirmRead(done func(leadersTime int64))
}

// clustered is the driver of a node. It applies an input once the cluster has
// committed it. It is also the replica's Loop and Clients.
type clustered struct {
	server  *Server
	replica *replica.Replica
	news    []news // the oldest first
	reads   reads
}

func newClustered(s *Server) *clustered {
	d := &clustered{server: s}
	d.replica = replica.New(replica.Config{
		Engine: s.engine, Loop: d, Clients: d, Proposer: s.config.Cluster, Rules: s.rules, Log: s.log, Random: s.config.Random,
		LimitedMemory: s.memory.Limited(),
	})
	s.replica, d.reads.driver = d.replica, d
	return d
}

// Machine returns a node as its cluster drives it. Serve must be running for as
// long as it is used.
func (s *Server) Machine() cluster.Machine { return s.replica.Machine() }

// Leave closes a node's clients for good, and waits until the cluster has freed
// their jobs or the context ends.
func (s *Server) Leave(ctx context.Context) { s.replica.Leave(ctx) }

// Digest returns a hash of a node's state, which is the same on all nodes that
// have applied the same entries. It reads every job.
func (s *Server) Digest() (hash uint64, err error) {
	err = s.call(context.Background(), func() { hash = s.replica.Digest() })
	return hash, err
}

// A connection may be this far ahead of the log.
const (
	maxPending      = 256
	maxPendingBytes = 256 << 10
)

// pending counts a connection's inputs that have not been applied yet. On a
// single server there are none.
type pending struct {
	inputs, puts int
	bytes        int  // of the bodies that they bring or ask for
	barrier      bool // the next command must wait for all of them

	unlogged unlogged // what has not even been submitted
}

func (p *pending) hasRoom() bool {
	return !p.barrier && p.inputs < maxPending && p.bytes < maxPendingBytes
}

func (d *clustered) submit(c *conn, in engine.Input) {
	if in.Kind == engine.Disconnect {
		// No input may ever reach a guest's session: if it closes before its Connect
		// has been applied, another takes its place.
		d.server.engine.DropReply(c.session)
	}
	if d.answer(c, in) {
		return
	}
	d.catchUp(c)
	if d.log(c, in); in.Kind == engine.HangUp || in.Kind == engine.Disconnect {
		d.reads.released = d.replica.Mark()
	}
}

// log sends an input through the cluster's log.
func (d *clustered) log(c *conn, in engine.Input) {
	c.pending.inputs++
	switch {
	case in.Kind == engine.Step, in.Kind == engine.Postpone, in.Kind == engine.GiveUp:
		c.pending.barrier = true
	case in.Kind == engine.Command && in.Command.Fault == "":
		if engine.EffectOf(in.Command) == engine.Stores {
			c.pending.puts++
		}
		peeked, known := d.server.engine.PeekedSize(in.Command)
		c.pending.bytes += len(in.Command.Body) + peeked
		c.pending.barrier = !known && !engine.Pipelinable(in.Command.Verb)
	}
	d.replica.Submit(in)
}

// Applied lets a connection go on after one of its inputs.
func (d *clustered) Applied(id uint64) {
	s := d.server
	if c := s.conns[id]; c != nil {
		if c.pending.inputs--; c.pending.inputs == 0 {
			c.pending = pending{unlogged: c.pending.unlogged}
		}
		c.stalled = c.stalled || c.session.Busy()
		c.markDirty()
	}
	s.lastTurn = s.now
	s.flushIfLarge()
}

// Session returns the session of an open connection, or nil.
func (d *clustered) Session(id uint64) *engine.Session {
	if c := d.server.conns[id]; c != nil {
		return c.session
	}
	return nil
}

// CloseAll closes every connection.
func (d *clustered) CloseAll(why string) {
	conns := d.server.connsInOrder()
	if len(conns) > 0 {
		d.server.log.Warn().Int("connections", len(conns)).Msg("closing all clients: " + why)
	}
	for _, c := range conns {
		c.close()
	}
}

// Now reads the server's clock.
func (d *clustered) Now() tube.Time { return d.server.clock.read() }

// Post has the loop call f.
func (d *clustered) Post(f func()) bool { return d.server.transport.Post(f) }

// Call has the loop call f, and waits for that.
func (d *clustered) Call(ctx context.Context, f func()) error { return d.server.call(ctx, f) }

func (d *clustered) hasRoomForJob(size int, retry bool) bool {
	if d.replica.HasRoomForJob(size, retry) {
		return true
	}
	room := d.replica.Status().Room
	d.server.refusals.logs[forDisk].Error().Str("smallest", room.Node).Int64("capacity", room.Capacity).Int("bytes", size).
		Msg("refusing puts: a node's disk has no room for the job; deleting jobs will free some")
	return false
}

func (d *clustered) beginPass() {
	d.reads.answer()
	if d.replica.Leads() {
		// That the leader drains, or is short of memory, says nothing of the cluster.
		d.server.forDueRuns(func(run engine.Run, size int) {
			if d.hasRoomForJob(size, false) {
				d.replica.SubmitRun(run)
			}
		})
	}
}

func (d *clustered) endPass() tube.Time {
	next := min(d.logDueNews(), d.reads.ask()) // both may submit inputs
	next = min(next, d.replica.Propose(d.server.now, d.server.wallClock()))
	if d.replica.Leads() {
		next = min(next, d.server.nextRun())
	}
	return next
}

func (d *clustered) setRules(set rules.Set) error      { return d.replica.SetRules(set) }
func (d *clustered) submitKeys(batch []engine.JobKeys) { d.replica.SubmitKeys(batch) }
func (d *clustered) nextKeys() tube.Time               { return d.replica.NextKeys() }
func (d *clustered) queueTime() tube.Time              { return d.replica.Time() }
