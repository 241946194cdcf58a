package server

import (
	"time"

	"beanpole/heap"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// A connection whose reply or search needs a body from the disk runs no command meanwhile,
// so its replies keep their order, and the other connections go on.

// A reserve ends on time even if the disk hangs. But a job is ready, so its read gets at
// least this long before TIMED_OUT, and before DEADLINE_SOON.
const (
	leastBeforeTimeout  = tube.Time(5 * time.Second)
	leastBeforeDeadline = tube.Time(time.Second / 2)
)

// A delivery is a connection's wait for the body of a reply.
type delivery struct {
	conn  *conn
	reply engine.Awaited // that the connection's fetch is for

	// A reserve keeps these while it meets one damaged job after another.
	endsAt   tube.Time
	answer   protocol.Reply
	position int
}

func (d *delivery) Before(other *delivery) bool { return d.endsAt < other.endsAt }
func (d *delivery) Position() *int              { return &d.position }

// deliveries are those of the reserves that have a limit.
type deliveries = heap.Heap[*delivery]

func (c *conn) fetchBodies(purpose bodies.Purpose, ids []uint64) {
	c.fetch.Release()
	delete(c.server.senders, c)
	c.fetch = c.server.engine.Bodies().Fetch(purpose, ids, c.Resume)
}

// isDelivering reports whether the connection's last reserve or peek has yet to be answered.
func (c *conn) isDelivering() bool {
	return c.session.Awaiting().Job != 0 || c.session.Unconfirmed() != 0
}

// deliver takes that a step further.
func (c *conn) deliver() {
	s := c.server
	switch awaited, d := c.session.Awaiting(), c.delivery; {
	case awaited.Job == 0:
		c.confirm()
	case awaited.Reserved():
		c.postpone()
		c.fetchBodies(bodies.ForWorker, []uint64{awaited.Job})
	case d != nil && d.reply == awaited:
		d.reply = engine.Awaited{}
		s.engine.ContinueReply(c.session)
	default:
		c.delivery = &delivery{conn: c, reply: awaited}
		c.fetchBodies(bodies.ForInspect, []uint64{awaited.Job})
	}
}

// postpone keeps a reservation whose reply waits from counting, if there is one.
func (c *conn) postpone() {
	awaited := c.session.Awaiting()
	if awaited.Job == 0 || !awaited.Reserved() || c.finished {
		return
	}
	if c.delivery == nil {
		c.delivery = &delivery{conn: c, endsAt: tube.Never}
	}
	c.delivery.reply = awaited
	c.submit(engine.Input{Kind: engine.Postpone, Reply: &c.delivery.reply})
	c.limitDelivery()
}

// limitDelivery sets when a reserve's wait for its body ends, or brings that forward.
func (c *conn) limitDelivery() {
	s, d := c.server, c.delivery
	if d == nil || d.reply.Verb != protocol.Reserve || c.finished {
		return
	}
	timeout, deadlineSoon := c.session.ReserveEnds()
	if c.hungUp {
		timeout = 0
	}
	now := s.driver.queueTime()
	limit := func(at, least tube.Time, answer protocol.Reply) {
		if at != tube.Never && s.now+max(at-now, least) < d.endsAt {
			d.endsAt, d.answer = s.now+max(at-now, least), answer
			s.deliveries.Set(d)
		}
	}
	limit(timeout, leastBeforeTimeout, protocol.TimedOut)
	limit(deadlineSoon, leastBeforeDeadline, protocol.DeadlineSoon)
}

func (c *conn) confirm() {
	s, id := c.server, c.session.Unconfirmed()
	if s.makeRoom(); c.delivery != nil && s.engine.Bodies().Damage(id) != bodies.Intact {
		if c.setAside(id); c.delivery.reply.Verb == protocol.ReserveJob {
			c.giveUp(protocol.NotFound)
			return
		}
	}
	c.submit(engine.Input{Kind: engine.Step})
}

func (c *conn) giveUp(answer protocol.Reply) {
	c.submit(engine.Input{Kind: engine.GiveUp, Command: &protocol.Command{Fault: answer}})
	c.fetch.Release()
	c.fetch = nil
}

// endLateDeliveries answers the reserves whose bodies have not come in time.
func (s *Server) endLateDeliveries() {
	for d, ok := s.deliveries.Min(); ok && d.endsAt <= s.now; d, ok = s.deliveries.Min() {
		c := d.conn
		if c.postpone(); c.session.Unconfirmed() != 0 && c.pending.inputs == 0 {
			s.makeRoom()
			c.giveUp(d.answer)
			c.Resume()
		}
		c.endDelivery()
	}
}

func (s *Server) nextLateDelivery() tube.Time {
	if d, ok := s.deliveries.Min(); ok {
		return d.endsAt
	}
	return tube.Never
}

func (c *conn) endDelivery() {
	if c.delivery != nil {
		c.server.deliveries.Remove(c.delivery)
		c.delivery = nil
	}
}

// settleFetch lets go of what a connection has fetched, once it has no more use for that. A
// large body that has yet to be sent still counts towards the share that it was read under.
func (c *conn) settleFetch() {
	if c.fetch == nil && c.delivery == nil || c.session.Busy() && !c.closed {
		return
	}
	if c.out.dropped > 0 && !c.closed {
		return // the fetch is for that
	}
	if c.endDelivery(); c.out.whole > 0 && !c.closed {
		c.fetch.Drop()
		c.server.senders[c] = struct{}{}
		return
	}
	delete(c.server.senders, c)
	c.fetch.Release()
	c.fetch = nil
}

// setAside buries the job of the connection's postponed reservation. On a node, a body
// counts as damaged only once no other node can send it.
func (c *conn) setAside(id uint64) {
	if c.server.replica == nil {
		c.server.setAside(id)
		return
	}
	c.submit(engine.Input{Kind: engine.GiveUp, Command: &protocol.Command{Fault: engine.BodyLost}})
	c.server.log.Error().Uint64("job", id).Msg("burying a job whose body is damaged on every node")
}

// setAside buries a job whose body cannot be read, so that workers get the next.
func (s *Server) setAside(id uint64) {
	if s.makeRoom(); s.engine.SetAside(id) {
		s.engine.Bodies().MarkSetAside(id)
		s.log.Error().Uint64("job", id).Msg("buried a job whose body cannot be read")
	}
}

// putBack follows a good read of a body that had failed. Its keys may have been a guess.
func (s *Server) putBack(id uint64, wasSetAside bool) {
	if batch, _ := s.engine.ReadKeys([]uint64{id}); len(batch) > 0 && batch[0].Keys != (tube.Keys{}) {
		s.driver.submitKeys(batch)
	}
	if s.makeRoom(); wasSetAside && s.engine.PutBack(id) {
		s.log.Info().Uint64("job", id).Msg("a job's body can be read again, so the job is ready again")
	}
}
