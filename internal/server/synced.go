package server

import (
	"math"
	"slices"

	"beanpole/protocol"
)

// The reply to a put waits for the sync of its job, and the connection's later replies
// wait behind it. The sync runs on another goroutine, so no other reply does.

// A hold keeps back the end of a connection's output.
type hold struct {
	sync  uint64 // until this has ended
	after int    // unsent bytes, which it does not concern
}

// holds are oldest first. A connection has one for the running sync, and one for the next.
type holds []hold

// expire drops the holds of the syncs that have ended.
func (h *holds) expire(synced uint64) {
	*h = slices.DeleteFunc(*h, func(one hold) bool { return one.sync <= synced })
}

// limit returns how many bytes may be sent.
func (h *holds) limit() int {
	if len(*h) == 0 {
		return math.MaxInt
	}
	return (*h)[0].after
}

func (h *holds) sent(n int) {
	for i := range *h {
		(*h)[i].after -= n
	}
}

// holdForSync follows a put, whose reply comes after so many unsent bytes.
func (c *conn) holdForSync(verb protocol.Verb, after int) {
	s := c.server
	sync := s.journal.Syncer.AfterPut()
	if verb == protocol.ImportJob { // its reply has the only other copy deleted
		sync = s.journal.Syncer.Request()
	}
	if n := len(c.holds); sync <= s.journal.Syncer.Ended() || n > 0 && c.holds[n-1].sync == sync {
		return
	}
	if len(c.holds) == 0 {
		s.holding = append(s.holding, c)
	}
	c.holds = append(c.holds, hold{sync, after})
}

// releaseSynced follows a commit, and has the replies sent whose sync has ended.
func (s *Server) releaseSynced() {
	if len(s.holding) == 0 || s.journal.Syncer.Ended() == s.synced {
		return
	}
	s.synced = s.journal.Syncer.Ended()
	s.holding = slices.DeleteFunc(s.holding, func(c *conn) bool {
		c.holds.expire(s.synced)
		c.markDirty()
		return len(c.holds) == 0
	})
}

// syncAndFlush is commitAndFlush that leaves no reply waiting for a sync.
func (s *Server) syncAndFlush() error {
	if s.journal != nil {
		s.journal.Syncer.WaitForPuts()
	}
	return s.commitAndFlush()
}
