package replica

import (
	"net/netip"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// These types are a format: entries hold them as JSON, and snapshots as gob. The
// names and the order of their fields must stay. A new field belongs to a new
// feature level, and must be left out while it is zero.

type storedPeer struct {
	Address netip.AddrPort
	Names   []string
	Inside  bool
}

type storedPermit struct {
	Grants []storedGrant
}

type storedGrant struct {
	Match  string
	Rights uint8
}

// storedRules are the rules that must be the same on all nodes. Access rules are
// not among them, since a connection's permit is one of its inputs.
type storedRules struct {
	Policies  []storedPolicy   `json:",omitempty"`
	Schedules []storedSchedule `json:",omitempty"`
}

type storedPolicy struct {
	Match         string
	MaxAttempts   uint16
	DeadLetter    string
	Backoff       []int64 // nanoseconds
	ReleaseToBack bool
	Unique        bool
	UniqueBy      string
	Concurrency   int
	Rate          int
	Period        int64 // nanoseconds
	MaxJobs       int

	// From level 2.
	UniqueByAlso     []string `json:",omitempty"`
	GroupBy          []string `json:",omitempty"`
	GroupConcurrency int      `json:",omitempty"`
	GroupRate        int      `json:",omitempty"`
	GroupPeriod      int64    `json:",omitempty"` // nanoseconds
	GroupMaxJobs     int      `json:",omitempty"`
	Ordered          bool     `json:",omitempty"`
	ExpireAfter      int64    `json:",omitempty"` // nanoseconds
	ExpireTo         string   `json:",omitempty"`
	KeepFinished     int64    `json:",omitempty"` // nanoseconds
	MaxBytes         int64    `json:",omitempty"`
}

type storedSchedule struct {
	Name          string
	Times         string // the zone, a space and the expression
	Tube          string
	Priority, TTR uint32
	Body          []byte
}

// convert keeps nil apart from empty, as JSON does.
func convert[From, To any](all []From, one func(From) To) []To {
	if all == nil {
		return nil
	}
	converted := make([]To, len(all))
	for i := range all {
		converted[i] = one(all[i])
	}
	return converted
}

func storePeer(p access.Peer) storedPeer {
	return storedPeer{Address: p.Address, Names: p.Names, Inside: p.Inside}
}

func (p storedPeer) peer() access.Peer {
	return access.Peer{Address: p.Address, Names: p.Names, Inside: p.Inside}
}

func storePermit(p *access.Permit) *storedPermit {
	if p == nil {
		return nil
	}
	return &storedPermit{convert(p.Grants, func(g access.Grant) storedGrant { return storedGrant{g.Match, uint8(g.Rights)} })}
}

func (p *storedPermit) permit() *access.Permit {
	if p == nil {
		return nil
	}
	return &access.Permit{Grants: convert(p.Grants, func(g storedGrant) access.Grant {
		return access.Grant{Match: g.Match, Rights: access.Rights(g.Rights)}
	})}
}

func storePolicy(p tube.Policy) storedPolicy {
	return storedPolicy{
		Match: p.Match, MaxAttempts: p.MaxAttempts, DeadLetter: p.DeadLetter,
		Backoff:       convert(p.Backoff, func(t tube.Time) int64 { return int64(t) }),
		ReleaseToBack: p.ReleaseToBack, Unique: p.Unique, UniqueBy: p.UniqueBy, UniqueByAlso: p.UniqueByAlso,
		Concurrency: p.Concurrency, Rate: p.Rate, Period: int64(p.Period), MaxJobs: p.MaxJobs,
		GroupBy: p.GroupBy, GroupConcurrency: p.GroupConcurrency, GroupRate: p.GroupRate, GroupPeriod: int64(p.GroupPeriod),
		GroupMaxJobs: p.GroupMaxJobs, Ordered: p.Ordered, ExpireAfter: int64(p.ExpireAfter), ExpireTo: p.ExpireTo,
		KeepFinished: int64(p.KeepFinished), MaxBytes: p.MaxBytes,
	}
}

func (p storedPolicy) policy() tube.Policy {
	return tube.Policy{
		Match: p.Match, MaxAttempts: p.MaxAttempts, DeadLetter: p.DeadLetter,
		Backoff:       convert(p.Backoff, func(t int64) tube.Time { return tube.Time(t) }),
		ReleaseToBack: p.ReleaseToBack, Unique: p.Unique, UniqueBy: p.UniqueBy, UniqueByAlso: p.UniqueByAlso,
		Concurrency: p.Concurrency, Rate: p.Rate, Period: tube.Time(p.Period), MaxJobs: p.MaxJobs,
		GroupBy: p.GroupBy, GroupConcurrency: p.GroupConcurrency, GroupRate: p.GroupRate, GroupPeriod: tube.Time(p.GroupPeriod),
		GroupMaxJobs: p.GroupMaxJobs, Ordered: p.Ordered, ExpireAfter: tube.Time(p.ExpireAfter), ExpireTo: p.ExpireTo,
		KeepFinished: tube.Time(p.KeepFinished), MaxBytes: p.MaxBytes,
	}
}

func storeSchedule(s schedule.Schedule) storedSchedule {
	times, _ := s.Times.MarshalText() // it cannot fail
	return storedSchedule{Name: s.Name, Times: string(times), Tube: s.Tube, Priority: s.Priority, TTR: s.TTR, Body: s.Body}
}

func (s storedSchedule) schedule() (schedule.Schedule, error) {
	one := schedule.Schedule{Name: s.Name, Tube: s.Tube, Priority: s.Priority, TTR: s.TTR, Body: s.Body}
	err := one.Times.UnmarshalText([]byte(s.Times))
	return one, err
}

// encodeRules gives equal rules equal bytes, and no rules no bytes.
func encodeRules(set rules.Set) []byte {
	if len(set.Policies)+len(set.Schedules) == 0 {
		return nil
	}
	return appendJSON(nil, storedRules{convert(set.Policies, storePolicy), convert(set.Schedules, storeSchedule)})
}

func decodeRules(encoded []byte) (set rules.Set, err error) {
	if len(encoded) == 0 {
		return set, nil
	}
	in := codec.NewReader(encoded)
	stored := readJSON[storedRules](&in)
	if in.Failed() || in.Len() > 0 {
		return set, errEntry
	}
	set.Policies = convert(stored.Policies, storedPolicy.policy)
	set.Schedules = make([]schedule.Schedule, len(stored.Schedules))
	for i := 0; i < len(set.Schedules) && err == nil; i++ {
		set.Schedules[i], err = stored.Schedules[i].schedule()
	}
	return set, err
}
