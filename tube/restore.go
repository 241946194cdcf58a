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

// Restore returns the scheduler that a Snapshot wrote, with the policies that it had. Of the
// config it takes Wake and Bodies, to which it adds the bodies that the snapshot has. It reads
// no further than the snapshot if r is an io.ByteReader.
func Restore(r io.Reader, config Config) (*Scheduler, error) { return RestoreWithDraft(nil, r, config) }

// RestoreWithDraft is Restore for the snapshot that has ended a Draft, unless draft is nil.
func RestoreWithDraft(draft, r io.Reader, config Config) (*Scheduler, error) {
	in := gob.NewDecoder(r)
	m, err := readImage(in)
	if err != nil {
		return nil, err
	}
	s := empty(m.Now, config.Bodies)
	s.wake = config.Wake
	s.tubes.policies.all = m.Policies
	for _, one := range m.Pools {
		s.tubes.policies.pools = append(s.tubes.policies.pools, one.Pool)
	}
	maps.Copy(s.schedules, m.Schedules)
	for _, one := range m.GroupPauses {
		s.groups.pauses.add(one)
	}
	for _, one := range m.Tubes {
		if rules := one.Rules; rules != nil && rules.Named > 0 {
			if rules.Named > len(m.NamedGroups) {
				return nil, errSnapshot
			}
			rules.Groups.named = m.NamedGroups[rules.Named-1]
		}
		t := s.tubes.tubeNamed(one.Name)
		t.resumeAt, t.keepsPause, t.recentReserves = one.ResumeAt, one.Restored, one.Granted
		s.groups.restoreRules(t, one.Rules)
		s.tubes.rearm(t)
	}
	s.tubes.restorePools()
	s.tubes.restoreRecords(m.Records)
	s.tubes.unreviewed, s.tubes.reviewDue = s.tubes.byName[m.Unreviewed], m.ReviewDue
	for _, one := range m.Clients {
		c := &Client{id: one.ID, producer: one.Producer, worker: one.Worker, retries: one.Retries, evicted: one.Evicted, unconfirmed: one.Offer}
		c.suspended, c.peeked, c.scope = one.Suspended, one.Peeked, one.Scope
		c.unsentFrom, c.dismissed = one.UnsentFrom, one.Dismissed
		if one.Used != "" {
			c.used = s.tubes.tubeNamed(one.Used)
		}
		for _, w := range one.Watched {
			s.watchers.addWatch(c, s.tubes.sourceFor(c, s.tubes.tubeNamed(w.Tube))).barred = w.Barred
		}
		s.watchers.restoreRound(c, one.Round)
		s.watchers.clients[c.id] = c
	}
	if draft != nil {
		if err := s.lifecycle.restoreDraft(draft, m.Outdated); err != nil {
			return nil, err
		}
	}
	if err := s.lifecycle.restoreJobs(in); err != nil {
		return nil, err
	}
	if !s.groups.restoreChanged(m.ChangedGroups) {
		return nil, errSnapshot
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
		c.waitOrder, c.timeoutAt = one.Ticket, one.GiveUpAt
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
	}
	if !s.tubes.restoreMembers(m) {
		return nil, errSnapshot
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
	const maxHint = 1 << 24
	if gs := t.groupSet(); m.GroupCount > 0 {
		gs.byName = make(map[string]*keyedGroup, min(m.GroupCount, maxHint))
	}
	t.expiryState().notBefore, t.rescan = m.NotBefore, m.Rescan
	t.setRules(m.Groups, m.Expiry)
	for _, name := range slices.Sorted(maps.Keys(m.Meters)) {
		gi.setMetered(t, gi.named(t, name), m.Meters[name])
	}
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
			lc.bodies.Adopt(next.Jobs[i].Body) // it has an array of its own
			if !lc.restoreJob(&next.Jobs[i]) {
				return errSnapshot
			}
		}
		lc.bodies.Adopt(nil)
		for packed := codec.NewReader(next.Packed); packed.Len() > 0; {
			if unpacked.unpack(&packed); packed.Failed() || !lc.restoreJob(&unpacked) {
				return errSnapshot
			}
		}
	}
	return nil
}

// repeats reports whether a job has been restored already. Jobs mostly come with falling ids,
// so nextID stands for the lowest so far until the restore ends, which saves most lookups.
func (js *jobStore) repeats(id uint64) bool {
	if js.jobs.last > 0 && id >= js.nextID {
		return js.jobs.find(id) != 0
	}
	js.nextID = id
	return false
}

func (lc *lifecycle) restoreJob(m *jobImage) (ok bool) {
	if m.Status.State >= states || m.Status.State == Reserved && lc.watchers.clients[m.Holder] == nil || lc.store.repeats(m.ID) {
		return false
	}
	t := lc.tubes.tubeNamed(m.Tube)
	if t.groups == nil && (m.Group != "" || m.Expiring) {
		return false
	}
	r, j := lc.store.create(m.ID, t)
	if j.size = m.Size; !m.Absent {
		j.size = uint32(len(m.Body))
		lc.bodies.Add(m.ID, m.Body, distant)
	}
	if m.UniqueRule != 0 {
		lc.store.index.entry(r).key = newIndexKey(t, &Keys{UniqueRule: m.UniqueRule, Fingerprint: m.Fingerprint})
	}
	if m.Origin != "" {
		lc.store.origins[j.id] = m.Origin
	}
	j.created, j.ttr = m.Created, m.TTR
	lc.store.setTimeout(r, m.Timeout)
	lc.store.setStatus(r, &m.Status)
	lc.keyless.rulesOf(t) // while the tube is empty, so that it is not scanned
	lc.insert(t, r)
	if m.Group != "" {
		lc.groups.assign(t, r, m.Group)
		g := lc.jobs.groupOf(r)
		g.turn, g.overdraft = m.Turn, m.Overdraft
		lc.groups.link(t, r)
	}
	lc.keyless.check(t, r)
	if m.Expiring {
		lc.store.setExpiring(t, r, true)
	}
	if j.state == Reserved {
		holder := lc.watchers.clients[m.Holder]
		if lc.store.addReservation(holder, j).since = m.HeldSince; holder.unconfirmed == j.id {
			lc.jobs.countReservation(r)
		}
	}
	return true
}

// Client returns a connected client, or nil.
func (s *Scheduler) Client(id uint64) *Client { return s.watchers.clients[id] }

// Drop removes some jobs from a restored scheduler as if they had never been.
func (s *Scheduler) Drop(ids []uint64) {
	for _, id := range ids {
		s.lifecycle.destroy(s.jobs.find(id))
	}
	s.lifecycle.serve()
}
