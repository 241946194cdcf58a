package server

import (
	"cmp"
	"slices"

	"beanpole/protocol"
	"beanpole/tube"
)

// reclaimBuffers takes buffers back when memory is short. If a claim was refused,
// it takes them from connections that have made no progress for the stall timeout.
// If the buffers have used up the headroom as well, it takes the largest at once.
// It reports whether it took any.
func (b *budget) reclaimBuffers() (reclaimed bool) {
	s := b.server
	if !b.Limited() || s.buffers.held+s.transport.Streams().Sending == 0 {
		return false
	}
	now := s.clock.read()
	urgent := b.Excess() > 0
	if !urgent && (!b.wanted || now < b.reclaimedAt+tube.Second) {
		return false
	}
	b.wanted, b.reclaimedAt = false, now

	var holders []*conn
	for _, c := range s.conns {
		if c.holdingSince != 0 {
			holders = append(holders, c)
		}
	}
	slices.SortFunc(holders, func(x, y *conn) int { return cmp.Or(cmp.Compare(y.held(), x.held()), cmp.Compare(x.id, y.id)) })
	for _, c := range holders {
		// Going well below the mark keeps the next connection from starting this again.
		if pressing := urgent && b.Excess() > -b.Headroom()/8; pressing || now-c.holdingSince >= b.stallTimeout {
			c.giveUpBuffers(pressing)
			reclaimed = true
		}
	}
	return reclaimed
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
	c.in.shrink(&s.buffers)
}
