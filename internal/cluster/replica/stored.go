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
	Policies  []tube.Policy    `json:",omitempty"`
	Schedules []storedSchedule `json:",omitempty"`
	Pools     []tube.Pool      `json:",omitempty"`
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
	if len(set.Policies)+len(set.Schedules)+len(set.Pools) == 0 {
		return nil
	}
	return appendJSON(nil, storedRules{set.Policies, convert(set.Schedules, storeSchedule), set.Pools})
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
	set.Policies, set.Pools = stored.Policies, stored.Pools
	set.Schedules = make([]schedule.Schedule, len(stored.Schedules))
	for i := 0; i < len(set.Schedules) && err == nil; i++ {
		set.Schedules[i], err = stored.Schedules[i].schedule()
	}
	return set, err
}
