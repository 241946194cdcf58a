package server

import (
	"bytes"
	"cmp"
	"slices"

	"beanpole/protocol"
	"beanpole/tube"
)

// patience is how long a connection may hold, and make no progress with, a
// buffer that a put needs.
const patience = 10 * tube.Second

// relieve takes back buffers when memory is short: from those who have held
// them too long if a put wants the room, and from the largest holders at once
// if they have used up the headroom as well. It reports whether it did.
func (s *Server) relieve() (acted bool) {
	if s.config.MaxMemory == 0 || s.buffers.held == 0 {
		return false
	}
	now := s.clock.read()
	urgent := s.excess() > 0
	if !urgent && (!s.crowded || now < s.relieved+tube.Second) {
		return false
	}
	s.crowded, s.relieved = false, now

	var holders []*conn
	for _, c := range s.links {
		if c.holdingSince != 0 {
			holders = append(holders, c)
		}
	}
	slices.SortFunc(holders, func(a, b *conn) int { return cmp.Compare(b.held(), a.held()) })
	for _, c := range holders {
		// Going well below the mark keeps the next connection from starting this again.
		if pressing := urgent && s.excess() > -s.headroom()/4; pressing || now-c.holdingSince >= cmp.Or(tube.Time(s.config.StallTimeout), patience) {
			s.reclaim(c, pressing)
			acted = true
		}
	}
	return acted
}

// excess is how far the buffers are over what the queue and the headroom leave
// them. A shared body is no part of it: it was admitted as a job.
func (s *Server) excess() int64 {
	return s.buffers.held - s.buffers.shared + s.streams.held() - s.leftByQueue() - s.headroom()
}

func (c *conn) held() int { return cap(c.in.buf) + c.out.held - c.out.shared + c.sending }

func (s *Server) reclaim(c *conn, pressing bool) {
	_, uploading := c.parser.Awaited()
	oversized := c.held() > 2*len(c.in.unused())+minBuffer
	switch {
	case c.out.len()+c.sending > 0 || pressing && !uploading && !oversized:
		s.refuse(c, forStalling).Msg("closing a connection that is slow to read: memory is short")
		s.drop(c)
		return
	case uploading:
		s.refuse(c, forStalling).Msg("refusing a put that is slow to arrive: memory is short")
		c.parser.Refuse(protocol.OutOfMemory)
		s.receive(c, nil)
	}
	s.buffers.held -= int64(cap(c.in.buf))
	c.in = input{buf: bytes.Clone(c.in.unused())}
	s.buffers.held += int64(cap(c.in.buf))
}
