package server

import (
	"cmp"
	"time"

	"beanpole/internal/server/memory"
	"beanpole/protocol"
	"beanpole/tube"
)

// A budget charges all that the server holds to one memory.Account, and turns
// commands and connections into claims on it. docs/limits.md has the rules.
type budget struct {
	*memory.Account
	server       *Server
	stallTimeout tube.Time
	leases       *leases

	wanted      bool // a claim was refused since buffers were last reclaimed
	reclaimedAt tube.Time
}

func newBudget(s *Server) budget {
	a := memory.NewAccount(s.config.MaxMemory)
	// A shared body was admitted as a job, which it may outlive.
	a.Charge(memory.Jobs, func() int64 {
		return s.engine.Queue().Memory() + s.engine.Bodies().Memory() + s.buffers.shared
	})
	if s.config.Cluster != nil {
		a.Charge(memory.Jobs, func() int64 { return copiesInTransit * s.replica.Memory() })
	}
	a.Charge(memory.Tubes, func() int64 { return s.engine.Queue().Overhead() })
	a.Charge(memory.Streams, func() int64 { return s.transport.Streams().Overhead })
	leased := newLeases()
	a.Charge(memory.Streams, func() int64 { return leased.bytes })
	a.Charge(memory.Buffers, s.bufferedBytes)
	a.Charge(memory.Caches, s.pooledBytes)
	a.Charge(memory.Caches, s.historyMemory)
	// The counters of absent tubes have a bound of their own, and must not keep jobs out.
	a.Charge(memory.Caches, func() int64 { return s.engine.Queue().RecordMemory() })
	b := budget{Account: a, server: s, leases: leased, stallTimeout: tube.Time(cmp.Or(s.config.StallTimeout, 10*time.Second))}
	if s.config.NodeMemory != nil {
		b.chargeNode(s.config.NodeMemory)
	}
	return b
}

func (s *Server) bufferedBytes() int64 {
	return s.buffers.held - s.buffers.shared + s.transport.Streams().Sending + s.engine.ReplyMemory()
}

// admit reports whether a claim is granted, and counts and logs it if it is not.
// The connection may be nil.
func (b *budget) admit(c *conn, claim memory.Claim, bytes int64, refusal string) bool {
	if bytes <= b.Room(claim) {
		return true
	}
	b.refuse(c, bytes, refusal)
	return false
}

func (b *budget) refuse(c *conn, bytes int64, refusal string) {
	b.wanted = true
	b.server.refusals.add(c, forMemory).Int64("limit", b.server.config.MaxMemory).Int64("held", b.Held()).Int64("bytes", bytes).
		Msg(refusal + ": the memory limit is reached")
}

// admitJob reports whether a body of this size fits. The connection may be nil.
func (b *budget) admitJob(c *conn, size int) bool {
	switch {
	case !b.Limited():
		return true
	case c.mayUseLastRoom():
		return b.admitRetry(c, size)
	}
	return b.admit(c, memory.NewJob, b.costOfPut(c, size), "refusing puts")
}

// admitRetry is admitJob for a copy of a job that the connection holds. Without
// it, the worker could not delete the original, and the queue would never empty.
func (b *budget) admitRetry(c *conn, size int) bool {
	return int64(size) <= b.RoomForRetry() || b.admit(c, memory.RetriedJob, int64(size), "refusing a worker's put")
}

// costOfPut returns what a put needs beyond the buffer that its body arrives in.
func (b *budget) costOfPut(c *conn, size int) int64 {
	switch {
	case b.server.config.Cluster != nil:
		return copiesInTransit * int64(size)
	case c != nil && b.server.adopts(size):
		return int64(max(0, size-cap(c.in.buf)))
	}
	return int64(size)
}

// admitRead reports whether clients may hold so many bytes of bodies from the log. Those were
// never admitted as memory, so what slow clients have yet to take would otherwise pile up.
func (b *budget) admitRead(bytes int64) bool {
	return !b.Limited() || bytes <= b.Room(memory.NewJob)/2
}

// admitStream is asked before anything is spent on a stream.
func (b *budget) admitStream() bool { return b.admit(nil, memory.Stream, 0, "closing new connections") }

// admitWatch lets long watch lists stop growing before short ones. A worker can
// always add one tube to the one that it has, and so change between tubes.
func (b *budget) admitWatch(c *conn) bool {
	const short, long = 2, 100
	claim := memory.WorkerTube
	switch n := c.session.WatchCount(); {
	case n < short:
		return true
	case n >= long:
		claim = memory.ExtraTube
	}
	return b.admit(c, claim, 0, "refusing a watch")
}

// admitMove is for a command that may take jobs to a tube that does not exist yet, or pause
// an empty one. It notes that for the steps of a sweep, any of which may be the one that does.
func (b *budget) admitMove(c *conn, cmd *protocol.Command) bool {
	c.addsTubes = b.Limited() && b.server.engine.AddsTubes(cmd)
	return b.admitStep(c)
}

// admitStep reports whether the connection's last command may go on.
func (b *budget) admitStep(c *conn) bool {
	return !c.addsTubes || b.admit(c, memory.ExtraTube, 0, "refusing to move jobs to a new tube, or to pause an empty one or a group")
}

// roomForList returns how large a reply without pages may be.
func (b *budget) roomForList() (bytes int64, limited bool) {
	const (
		copies = 6       // growing a list, and copying it for sending, takes this many times its size
		page   = 2 << 20 // is what the lists with pages may take
	)
	return max(page, -b.Excess()/copies), b.Limited()
}
