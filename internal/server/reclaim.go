package server

import (
	"bytes"
	"cmp"
	"slices"

	"beanpole/protocol"
	"beanpole/tube"
)

// reclaimBuffers takes buffers back when memory is short. If a put wants the room,
// it takes them from connections that have made no progress for the stall timeout.
// If the buffers have used up the headroom as well, it takes the largest at once.
// It reports whether it took any.
func (m *memory) reclaimBuffers() (reclaimed bool) {
	s := m.server
	if m.limit == 0 || s.buffers.held+s.transport.Streams().Sending == 0 {
		return false
	}
	now := s.clock.read()
	urgent := m.excess() > 0
	if !urgent && (!m.wanted || now < m.reclaimedAt+tube.Second) {
		return false
	}
	m.wanted, m.reclaimedAt = false, now

	var holders []*conn
	for _, c := range s.conns {
		if c.holdingSince != 0 {
			holders = append(holders, c)
		}
	}
	slices.SortFunc(holders, func(a, b *conn) int { return cmp.Or(cmp.Compare(b.held(), a.held()), cmp.Compare(a.id, b.id)) })
	for _, c := range holders {
		// Going well below the mark keeps the next connection from starting this again.
		if pressing := urgent && m.excess() > -m.headroom()/4; pressing || now-c.holdingSince >= m.stallTimeout {
			c.giveUpBuffers(pressing)
			reclaimed = true
		}
	}
	return reclaimed
}

// excess is how far the buffers are over what the queue and the headroom leave
// them. A shared body is no part of it, since it was admitted as a job.
func (m *memory) excess() int64 {
	buffers, streams := &m.server.buffers, m.server.transport.Streams()
	return buffers.held - buffers.shared + streams.Overhead + streams.Sending - m.leftByQueue() - m.headroom()
}

func (c *conn) held() int { return cap(c.in.buf) + c.out.held - c.out.shared + c.link.Sending() }

func (c *conn) giveUpBuffers(pressing bool) {
	s := c.server
	_, uploading := c.parser.Awaited()
	oversized := c.held() > 2*len(c.in.unused())+minBuffer
	switch {
	case c.out.len()+c.link.Sending() > 0 || pressing && !uploading && !oversized:
		s.refusals.add(c, forStalling).Msg("closing a connection that is slow to read: memory is short")
		c.close()
		return
	case uploading:
		s.refusals.add(c, forStalling).Msg("refusing a put that is slow to arrive: memory is short")
		c.parser.Refuse(protocol.OutOfMemory)
		c.Receive(nil, false)
	}
	s.buffers.held -= int64(cap(c.in.buf))
	c.in = input{buf: bytes.Clone(c.in.unused())}
	s.buffers.held += int64(cap(c.in.buf))
}
