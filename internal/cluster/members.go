package cluster

import (
	"maps"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A contact is a node that this one can send messages to.
type contact struct {
	address string
	heard   time.Time
}

// members knows who is in the cluster, and when and where each was last heard.
type members struct {
	self   uint64
	timing Timing

	// The roster changes as entries are handed to the applier, not as it runs them.
	roster   store.Roster
	contacts map[uint64]*contact // the members, and others that have sent messages

	// The log's last change of membership, until it is applied.
	pendingIndex  uint64
	pendingRoster store.Roster
}

func newMembers(self uint64, timing Timing, r store.Roster) *members {
	ms := &members{self: self, timing: timing, contacts: map[uint64]*contact{}}
	ms.setRoster(r)
	return ms
}

func (ms *members) setRoster(r store.Roster) {
	ms.roster = r
	maps.DeleteFunc(ms.contacts, func(id uint64, _ *contact) bool { return !r.Has(id) })
	for _, m := range r.Members {
		if ms.contacts[m.ID] == nil {
			ms.contacts[m.ID] = new(contact)
		}
		ms.contacts[m.ID].address = m.Address
	}
}

// restore takes the roster of a snapshot that replaces the log.
func (ms *members) restore(r store.Roster) {
	ms.setRoster(r)
	ms.clearPendingChange()
}

// noteContact looks at a message from another node, given this node's commit index.
func (ms *members) noteContact(e envelope, commit uint64) {
	c := ms.contacts[e.GetFrom()]
	if c == nil {
		if len(ms.contacts) >= 8*maxMembers {
			ms.setRoster(ms.roster) // drops the contacts that are not members
		}
		c = new(contact)
		ms.contacts[e.GetFrom()] = c
	}
	// A sender with a higher commit index may have a newer address than this roster.
	if c.address == "" || e.commit > commit {
		c.address = e.address
	}
	c.heard = time.Now()
}

func (ms *members) address(id uint64) (address string, known bool) {
	if c := ms.contacts[id]; c != nil {
		return c.address, true
	}
	return "", false
}

// own returns this node's place in the roster, which is empty once it has been removed.
func (ms *members) own() store.Member {
	m, _ := ms.roster.ByID(ms.self)
	return m
}

func (ms *members) heard(member uint64) time.Time { return ms.contacts[member].heard }

func (ms *members) live(member uint64) bool {
	return member == ms.self || time.Since(ms.heard(member)) < ms.timing.Live
}

// present lists the members that may be serving clients.
func (ms *members) present(expectedSince func(id uint64) time.Time) (ids []uint64) {
	for _, m := range ms.roster.Members {
		if m.ID == ms.self || min(time.Since(expectedSince(m.ID)), time.Since(ms.heard(m.ID))) < ms.timing.Absent {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// notePendingChange looks at entries that are being added to the log.
func (ms *members) notePendingChange(entries []*pb.Entry) {
	for _, e := range entries {
		if e.GetIndex() <= ms.pendingIndex {
			ms.clearPendingChange() // a new leader has replaced the entry
		}
		if e.GetType() == pb.EntryConfChange {
			_, ms.pendingRoster, _ = decodeChange(e) // it was checked when it arrived
			ms.pendingIndex = e.GetIndex()
		}
	}
}

func (ms *members) clearPendingChange() { ms.pendingIndex, ms.pendingRoster = 0, store.Roster{} }

// withPending returns the members, and any node that an entry in the log would admit.
func (ms *members) withPending() []store.Member {
	all := slices.Clone(ms.roster.Members)
	for _, m := range ms.pendingRoster.Members {
		if !ms.roster.Has(m.ID) {
			all = append(all, m)
		}
	}
	return all
}

// apply takes a committed change of membership. It returns the change for raft and the
// member that it is about, or nil if the change is void.
func (ms *members) apply(e *pb.Entry) (*pb.ConfChange, store.Member, error) {
	change, next, err := decodeChange(e)
	if err != nil {
		return nil, store.Member{}, err
	}
	if e.GetIndex() >= ms.pendingIndex {
		ms.clearPendingChange()
	}
	if next.Version != ms.roster.Version+1 {
		return nil, store.Member{}, nil // it was based on a roster that has changed since
	}
	id := change.GetNodeId()
	if !slices.Equal(next.Without(id).Members, ms.roster.Without(id).Members) {
		return nil, store.Member{}, errChange
	}
	m, stays := next.ByID(id)
	if !stays {
		m, _ = ms.roster.ByID(id)
	}
	ms.setRoster(next)
	return change, m, nil
}
