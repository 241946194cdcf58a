package tube

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"slices"

	"beanpole/internal/storage/codec"
)

var errSnapshot = errors.New("the snapshot contradicts itself")

// Restore returns the scheduler that a Snapshot wrote, with the policies that
// it had. It reads no further than the snapshot if r is an io.ByteReader.
func Restore(r io.Reader, wake func(*Client, Outcome, *Job)) (*Scheduler, error) {
	in := gob.NewDecoder(r)
	var m image
	if err := in.Decode(&m); err != nil {
		return nil, err
	}
	s := empty(m.Now)
	s.wake = wake
	s.tubes.policies.all = m.Policies
	maps.Copy(s.schedules, m.Schedules)
	for _, one := range m.Tubes {
		t := s.tubes.tubeNamed(one.Name)
		t.resumeAt, t.keepsPause, t.recentReserves = one.ResumeAt, one.Restored, one.Granted
		s.groups.restoreRules(t, one.Rules)
		s.tubes.rearm(t)
	}
	s.tubes.unreviewed, s.tubes.reviewDue = s.tubes.byName[m.Unreviewed], m.ReviewDue
	for _, one := range m.Clients {
		c := &Client{id: one.ID, producer: one.Producer, worker: one.Worker, retries: one.Retries, evicted: one.Evicted, offer: one.Offer}
		c.suspended, c.peeked = one.Suspended, one.Peeked
		if one.Used != "" {
			c.used = s.tubes.tubeNamed(one.Used)
		}
		for _, w := range one.Watched {
			s.watchers.addWatch(c, s.tubes.tubeNamed(w.Tube)).barred = w.Barred
		}
		s.watchers.clients[c.id] = c
	}
	if err := s.lifecycle.restoreJobs(in); err != nil {
		return nil, err
	}

	slices.SortFunc(m.Clients, func(a, b clientImage) int { return cmp.Compare(a.Ticket, b.Ticket) })
	for _, one := range m.Clients {
		c := s.watchers.clients[one.ID]
		switch {
		case one.Waiting:
			s.watchers.startWaiting(c, one.GiveUpAt)
		case c.departed():
			c.alarm = one.GiveUpAt
			s.watchers.alarms.Set((*clientAlarm)(c))
		}
		if c.waitOrder, c.timeoutAt = one.Ticket, one.GiveUpAt; c.Offered() && !c.departed() {
			s.lifecycle.limitOffer(c, Never)
		}
	}
	if s.stats.Jobs != m.Stats.Jobs || !s.Exists(DefaultTube) {
		return nil, errSnapshot
	}
	s.store.nextID, s.store.nextOrder, s.watchers.nextWaitOrder, s.stats = m.NextID, m.NextOrder, m.NextTicket, m.Stats
	for _, one := range m.Tubes {
		t := s.tubes.byName[one.Name]
		t.stats, t.overdraft = one.Stats, one.Overdraft
		if one.Rules != nil {
			t.groups.lastTurn = one.Rules.LastTurn
		}
		// A snapshot has no deferrals. If only those held the tube back, Resume must serve it.
		if t.groups.enabled() && t.firstWaiter() != nil && t.next(s.now) != 0 {
			s.store.deferWork(t, s.jobs.at(t.head()))
		}
	}
	return s, nil
}

// restoreRules replaces the rules that a new tube has taken from its policy, since the
// review may not have come to it.
func (gi *groupIndex) restoreRules(t *tube, m *rulesImage) {
	if m == nil {
		t.groups, t.expiry = nil, nil
		t.setRules(groupRule{}, expiryRule{})
		return
	}
	t.groupSet()
	t.expiryState().notBefore, t.rescan = m.NotBefore, m.Rescan
	t.setRules(m.Groups, m.Expiry)
	for _, page := range m.RecentReserves {
		if len(page) > 0 {
			t.groups.recentReserves = append(t.groups.recentReserves, page)
		}
		for _, reserve := range page {
			gi.countReserve(t, reserve.Group)
		}
	}
}

func (lc *lifecycle) restoreJobs(in *gob.Decoder) error {
	var unpacked jobImage
	for next := (jobsImage{}); !next.Last; {
		next = jobsImage{Packed: next.Packed[:0]}
		if err := in.Decode(&next); err != nil {
			return err
		}
		for i := range next.Jobs {
			if !lc.restoreJob(&next.Jobs[i]) {
				return errSnapshot
			}
		}
		for packed := codec.NewReader(next.Packed); packed.Len() > 0; {
			if unpacked.unpack(&packed); packed.Failed() || !lc.restoreJob(&unpacked) {
				return errSnapshot
			}
		}
	}
	return nil
}

func (lc *lifecycle) restoreJob(m *jobImage) (ok bool) {
	if m.Status.State >= states || m.Status.State == Reserved && lc.watchers.clients[m.Holder] == nil || lc.jobs.find(m.ID) != 0 {
		return false
	}
	t := lc.tubes.tubeNamed(m.Tube)
	if t.groups == nil && (m.Group != "" || m.Expiring) {
		return false
	}
	r, j := lc.store.create(m.ID, t)
	lc.store.restoreBody(r, m)
	if m.Origin != "" {
		lc.store.origins[j.id] = m.Origin
	}
	j.created, j.ttr = m.Created, m.TTR
	lc.store.setStatus(r, &m.Status)
	lc.insert(t, r)
	if m.Group != "" {
		lc.groups.assign(t, r, m.Group)
		g := lc.jobs.groupOf(r)
		g.turn, g.overdraft = m.Turn, m.Overdraft
		lc.groups.link(t, r)
	} else if j.absent() && t.groups.enabled() {
		lc.store.deferWork(t, j)
	}
	if m.Expiring {
		lc.store.setExpiring(t, r, true)
	}
	if j.state == Reserved {
		lc.store.addReservation(lc.watchers.clients[m.Holder], j)
		lc.store.reservations.find(j.id).since = m.HeldSince
	}
	return true
}

func (js *jobStore) restoreBody(r ref, m *jobImage) {
	j := js.jobs.at(r)
	if !m.Absent {
		js.bodies.large.adoptable = m.Body // a large body has an array of its own
		js.bodies.store(r, j, m.Body)
		js.bodies.large.adoptable = nil
		return
	}
	if js.bodies.leaveOut(j, m.Size); m.Size == 0 { // an empty body is never dropped
		js.damage[j.id] = damage{Damage: Lost}
	}
}

// Client returns a connected client, or nil.
func (s *Scheduler) Client(id uint64) *Client { return s.watchers.clients[id] }

// Record writes to an empty journal all the state that must survive a restart.
func (s *Scheduler) Record(journal Journal) {
	journal.Delete(s.store.nextID-1, Receipt{}) // marks the highest id as used; if that job exists, it is stored below
	for r := range s.jobs.last {
		journal.Store(s.store.describeForStore(r + 1))
	}
	for name := range s.Tubes() {
		if t := s.tubes.byName[name]; t.resumeAt != 0 {
			journal.Pause(name, t.stats.Pause, t.resumeAt)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.schedules)) {
		journal.Schedule(name, s.schedules[name])
	}
}
