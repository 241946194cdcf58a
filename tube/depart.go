package tube

import "math"

// departStep is how many of a client's jobs Depart puts back at once.
const departStep = 256

// Disconnect removes a client, and puts the jobs that it holds back.
func (s *Scheduler) Disconnect(c *Client) { s.disconnect(c, math.MaxInt) }

// Depart is like Disconnect, but takes little time however many jobs the client
// holds. Beyond the first 256, each job goes back as if by a timer that is due, in
// a later Advance. The client's id stays in use until then.
func (s *Scheduler) Depart(c *Client) { s.disconnect(c, departStep) }

// Evict is like Depart, for a client that the server has lost or sent away. The jobs
// are not to blame for that, so their reservations are taken out of Reserves again.
// They stay in Attempts, since a worker may have begun the jobs.
func (s *Scheduler) Evict(c *Client) {
	c.evicted = true
	s.Depart(c)
}

func (s *Scheduler) disconnect(c *Client, budget int) {
	if c.waiting {
		s.stopWaiting(c)
	}
	s.abandonJobsOf(c, budget)
	s.serve()
	for c.watched.len > 0 {
		s.dropWatch(c.watched.end[before])
	}
	c.used.stats.Using--
	s.maybeDrop(c.used)
	c.used = nil

	s.stats.Connections--
	if c.producer {
		s.stats.Producers--
	}
	if c.worker {
		s.stats.Workers--
	}
	s.continueDeparture(c, s.now)
}

func (c *Client) departed() bool { return c.used == nil }

func (s *Scheduler) abandonJobsOf(c *Client, budget int) {
	for ; budget > 0 && c.reservations.Len() > 0; budget-- {
		res, _ := c.reservations.Min()
		r := s.jobs.find(res.job)
		if s.withdrawOffer(r) {
			continue
		}
		if c.evicted {
			s.uncount(r)
		}
		s.abandon(r)
	}
}

// continueDeparture forgets a departed client that holds no more jobs, or sets its
// alarm. Setting it anew for each job lets the timers that came due meanwhile go first.
func (s *Scheduler) continueDeparture(c *Client, at Time) {
	if c.reservations.Len() == 0 {
		s.clientAlarms.Remove((*clientAlarm)(c))
		delete(s.clients, c.id)
		return
	}
	c.timeoutAt, c.alarm = at, at
	s.clientAlarms.Set((*clientAlarm)(c))
}
