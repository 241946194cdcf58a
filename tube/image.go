package tube

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"
)

// The image types are what a snapshot stores. Gob and JSON identify their fields
// by name, so renaming a field changes the format.

// An image is all of a scheduler but its jobs.
type image struct {
	Now                           Time
	NextID, NextOrder, NextTicket uint64
	Stats                         Stats
	Policies                      []Policy
	Schedules                     map[string]Schedule
	Tubes                         []tubeImage // oldest first
	Records                       []recordImage
	Clients                       []clientImage // by id
	Unreviewed                    string        // the tube that the review has come to, if one is under way
	ReviewDue                     Time
	Pools                         []poolImage       `json:",omitempty"`
	GroupPauses                   []groupPauseImage `json:",omitempty"`
	NamedGroups                   []NamedGroups     `json:",omitempty"`
	Outdated                      []uint64          `json:",omitempty"` // the jobs whose copies in a Draft do not count
	ChangedGroups                 []groupImage      `json:",omitempty"` // those whose states in a Draft do not count

	More bool `json:"-"` // it has only some of the tubes, and another image follows; from level 3 on
}

type tubeImage struct {
	Name      string
	Stats     TubeStats
	ResumeAt  Time
	Restored  bool
	Granted   []Time
	Overdraft int
	Rules     *rulesImage       // nil if the tube has never had groups or expiry
	Pools     []membershipImage `json:",omitempty"`
	Serial    uint64            `json:"-"` // the oldest has the lowest
}

// A rulesImage is a tube's state of groups and expiry. The groups themselves follow
// from it and from their jobs.
type rulesImage struct {
	Groups         groupRule
	LastTurn       uint64
	RecentReserves reserveList
	Expiry         expiryRule
	NotBefore      Time
	Rescan         *rescan
	Named          int               `json:",omitempty"` // its place in the image's NamedGroups, from 1
	Meters         map[string][]Time `json:",omitempty"`
	GroupCount     uint32            `json:"-"` // only a hint, by which a restore sizes its map
}

type clientImage struct {
	ID                        uint64
	Used                      string // empty for a client that has departed
	Watched                   []watchImage
	Producer, Worker, Waiting bool
	Ticket                    uint64
	GiveUpAt                  Time
	Retries                   int
	Evicted, Suspended        bool
	Dismissed                 bool `json:",omitempty"`
	UnsentFrom                Time
	Offer                     uint64 // its unconfirmed reservation, which the job's counts leave out
	Peeked                    uint64
	Round                     *roundImage
	Scope                     Scope `json:",omitzero"`
}

type watchImage struct {
	Tube   string
	Barred bool
}

type jobsImage struct {
	Jobs   []jobImage
	Packed []byte // more jobs; see packed.go
	Last   bool
}

type jobImage struct {
	ID           uint64
	Tube, Origin string
	Created      Time
	TTR          uint32
	Status       Status
	Holder       uint64
	HeldSince    Time
	Body         []byte
	Group        string
	Turn         uint64 // of that group
	Overdraft    int    // of that group
	Expiring     bool
	Absent       bool   // its body is only in a log
	Size         uint32 // of an absent body
	Timeout      uint32
	UniqueRule   ruleID
	Fingerprint  Fingerprint
}

type sweepImage struct {
	Action      action
	Tube, To    string
	States      []State
	NewOrder    uint64
	Begun       bool
	Cursor, End Cursor
	Bound, Done int
}

// image leaves out the tubes, and their NamedGroups.
func (s *Scheduler) image() *image {
	m := &image{
		Now: s.now, NextID: s.store.nextID, NextOrder: s.store.nextOrder, NextTicket: s.watchers.nextWaitOrder, Stats: s.stats,
		Policies:  append([]Policy(nil), s.tubes.policies.all...),
		Pools:     s.tubes.pools.images(),
		Schedules: maps.Clone(s.schedules),
	}
	m.Records, m.GroupPauses = s.tubes.records.image(), s.groups.pauses.images()
	if t := s.tubes.unreviewed; t != nil {
		m.Unreviewed, m.ReviewDue = t.name, s.tubes.reviewDue
	}
	for _, c := range s.watchers.clients {
		one := clientImage{
			ID: c.id, Producer: c.producer, Worker: c.worker, Waiting: c.waiting, Ticket: c.waitOrder, GiveUpAt: c.timeoutAt,
			Retries: c.retries, Evicted: c.evicted, Suspended: c.suspended, Offer: c.unconfirmed, Peeked: c.peeked,
			Round: c.roundImage(), Scope: c.scope,
		}
		one.UnsentFrom, one.Dismissed = c.unsentFrom, c.dismissed
		if !c.departed() {
			one.Used = c.used.name
		}
		for w := range c.watches {
			one.Watched = append(one.Watched, watchImage{w.tube.name, w.barred})
		}
		m.Clients = append(m.Clients, one)
	}
	slices.SortFunc(m.Clients, func(a, b clientImage) int { return cmp.Compare(a.ID, b.ID) })
	return m
}

func (t *tube) rulesImage(named *namedGroupTable) *rulesImage {
	if t.groups == nil && t.expiry == nil {
		return nil
	}
	m := new(rulesImage)
	if gs := t.groups; gs != nil {
		m.Groups, m.LastTurn, m.RecentReserves = gs.rule, gs.lastTurn, slices.Clone(gs.recentReserves)
		m.Named, m.Meters = named.number(gs.rule.named), gs.meterImages()
		m.GroupCount = uint32(len(gs.byName))
	}
	if x := t.expiry; x != nil {
		m.Expiry, m.NotBefore = x.rule, x.notBefore
	}
	if t.rescan != nil {
		m.Rescan = new(*t.rescan)
	}
	return m
}

// A bodyFunc returns a job's body; see Scheduler.Snapshot.
type bodyFunc = func(id uint64) (body []byte, ok bool)

// MaxCopiedBody is the size above which a snapshot keeps a body, and does not copy it.
const MaxCopiedBody = 64 << 10

func (js *jobStore) jobImage(r ref, bodyOf bodyFunc) jobImage {
	j := js.jobs.at(r)
	t := js.tubes.tubeOf(j)
	m := jobImage{
		ID: j.id, Tube: t.name, Origin: js.origins[j.id], Created: j.created, TTR: j.ttr, Timeout: js.timeout(r),
		Status: js.confirmedStatus(r), Expiring: forest{&js.jobs, byExpiry}.has(r),
	}
	var present bool
	if m.Body, present = bodyOf(j.id); !present {
		m.Absent, m.Size = true, j.size
	} else if len(m.Body) == 0 {
		m.Body = nil // so that the digest is the same for every empty body
	}
	if g := js.jobs.groupOf(r); g != nil {
		m.Group, m.Turn, m.Overdraft = g.name, g.turn, g.overdraft
	}
	if e := js.index.find(r); e != nil && e.key.rule.isShared() {
		m.UniqueRule, m.Fingerprint = e.key.rule, e.key.fingerprint(t)
	}
	if res := js.reservations.find(j.id); res != nil {
		m.Holder, m.HeldSince = res.client.id, res.since
	}
	return m
}

// Digest returns a hash of the whole state, for telling whether two copies
// agree. It reads every job.
func (s *Scheduler) Digest(bodyOf bodyFunc) uint64 {
	m, named := s.image(), newNamedGroupTable()
	for t := s.tubes.created.end[before]; t != nil; t = t.neighbours[after] {
		m.Tubes = append(m.Tubes, t.image(&s.tubes.pools, &named))
	}
	m.NamedGroups = named.lists
	sum := digest(m)
	for r := range s.jobs.last {
		sum += digest(s.store.jobImage(r+1, bodyOf)) // a sum, since copies may store their jobs in different orders
	}
	return sum
}

func digest[T *image | jobImage](value T) uint64 {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(value) // neither these types nor a hash can fail
	return hash.Sum64()
}

// MarshalBinary lets a sweep be stored beside a snapshot.
func (w *Sweep) MarshalBinary() ([]byte, error) {
	return json.Marshal(sweepImage{
		w.action, w.tube, w.to, w.states, w.newOrder, w.begun, w.cursor.cursor(), w.last.cursor(), w.bound, w.done,
	})
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (w *Sweep) UnmarshalBinary(data []byte) error {
	var m sweepImage
	err := json.Unmarshal(data, &m)
	*w = Sweep{m.Action, m.Tube, m.To, m.States, m.NewOrder, m.Begun, m.Cursor.key(), m.End.key(), m.Bound, m.Done}
	return err
}
