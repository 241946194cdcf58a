package tube

import "math"

// departStep is how many of a client's jobs Depart puts back at once.
const departStep = 256

// Disconnect removes a client, and puts the jobs that it holds back.
func (s *Scheduler) Disconnect(c *Client) { s.lifecycle.disconnect(c, math.MaxInt) }

// Depart is like Disconnect, but takes little time however many jobs the client
// holds. Beyond the first 256, each job goes back as if by a timer that is due, in
// a later Advance. The client's id stays in use until then.
func (s *Scheduler) Depart(c *Client) { s.lifecycle.disconnect(c, departStep) }

// Evict is like Depart, for a client that the server has lost or sent away. The jobs
// are not to blame for that, so their reservations are taken out of Reserves again.
// They stay in Attempts, since a worker may have begun the jobs.
func (s *Scheduler) Evict(c *Client) {
	c.evicted = true
	s.Depart(c)
}

func (lc *lifecycle) disconnect(c *Client, budget int) {
	if c.waiting {
		lc.watchers.stopWaiting(c)
	}
	lc.watchers.endRound(c)
	lc.abandonJobsOf(c, budget)
	lc.serve()
	for c.watched.len > 0 {
		lc.watchers.dropWatch(c.watched.end[before])
	}
	lc.tubes.copyForSnapshot(c.used)
	c.used.stats.Using--
	lc.tubes.maybeDrop(c.used)
	c.used = nil

	lc.stats.Connections--
	if c.producer {
		lc.stats.Producers--
	}
	if c.worker {
		lc.stats.Workers--
	}
	lc.watchers.continueDeparture(c, lc.now)
}

func (c *Client) departed() bool { return c.used == nil }

func (lc *lifecycle) abandonJobsOf(c *Client, budget int) {
	for ; budget > 0 && c.reservations.Len() > 0; budget-- {
		res, _ := c.reservations.Min()
		r := lc.jobs.find(res.job)
		if c.dismissed {
			lc.revoke(r)
			continue
		}
		if lc.takeBack(r) {
			continue
		}
		lc.observe(EventDisconnect, r, "")
		if c.evicted {
			lc.store.uncount(r)
		}
		lc.abandon(r)
	}
}

// continueDeparture forgets a departed client that holds no more jobs, or sets its
// alarm. Setting it anew for each job lets the timers that came due meanwhile go first.
func (ws *watchers) continueDeparture(c *Client, at Time) {
	if c.reservations.Len() == 0 {
		ws.alarms.Remove((*clientAlarm)(c))
		delete(ws.clients, c.id)
		return
	}
	c.timeoutAt, c.alarm = at, at
	ws.alarms.Set((*clientAlarm)(c))
}
