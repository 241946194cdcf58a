package server

import (
	"cmp"
	"time"

	"beanpole/tube"
)

// minHeadroom is how far workers may go over the memory limit, beside a
// sixteenth of it.
const minHeadroom = 12 << 20

// memory keeps the server within its limit. docs/limits.md has the rules.
type memory struct {
	server       *Server
	limit        int64 // zero for none
	stallTimeout tube.Time

	wanted      bool // a put was refused since buffers were last reclaimed
	reclaimedAt tube.Time
}

func newMemory(s *Server) memory {
	return memory{server: s, limit: s.config.MaxMemory, stallTimeout: tube.Time(cmp.Or(s.config.StallTimeout, 10*time.Second))}
}

// used returns the bytes that count towards the limit.
func (m *memory) used() int64 {
	s := m.server
	queue, streams := s.engine.Queue(), s.transport.Streams()
	return queue.Memory() + queue.Overhead() + s.buffers.held + streams.Overhead + streams.Sending + s.driver.memory() + s.engine.ReplyMemory()
}

// leftByQueue is the part of the limit that jobs, tubes and clients do not take.
func (m *memory) leftByQueue() int64 {
	queue := m.server.engine.Queue()
	return max(0, m.limit-queue.Memory()-queue.Overhead())
}

func (m *memory) headroom() int64 { return m.limit/16 + minHeadroom }

// admitJob reports whether a body of this size fits. The connection may be nil.
func (m *memory) admitJob(c *conn, size int) bool {
	if m.limit == 0 || m.used()+int64(size) <= m.limit {
		return true
	}
	m.wanted = true
	m.server.refusals.add(c, forMemory).Int64("limit", m.limit).Int64("held", m.used()).Int("bytes", size).
		Msg("refusing puts: the memory limit is reached")
	return false
}

// admitStream is asked before anything is spent on a stream. Unlike a socket
// under epoll, a stream takes much memory that cannot be reclaimed.
func (m *memory) admitStream() bool {
	if m.limit == 0 || m.server.transport.Streams().Overhead <= m.leftByQueue()+m.headroom()/2 {
		return true
	}
	m.server.refusals.add(nil, forMemory).Int64("limit", m.limit).Msg("closing new connections: the memory limit is reached")
	return false
}

// admitWatch refuses to lengthen a watch list when tubes and watches have eaten
// into the headroom. Long lists stop first. A worker can always add one tube to
// the one that it has, and so change between tubes.
func (m *memory) admitWatch(c *conn) bool {
	const long, short = 100, 2
	if m.limit == 0 {
		return true
	}
	queue := m.server.engine.Queue()
	over := queue.Overhead() - max(0, m.limit-queue.Memory())
	n := c.session.WatchCount()
	tooLong := n >= long && over > m.headroom()/2 || n >= short && over > m.headroom()
	return !tooLong || m.admitJob(c, 0)
}

// roomForList returns how large a reply without pages may be.
func (m *memory) roomForList() (bytes int64, limited bool) {
	// Growing a list, and copying it for sending, takes this many times its size.
	const copies = 6
	return (max(0, m.limit-m.used()) + m.headroom()) / copies, m.limit > 0
}
