package store

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"
)

// A Member is a node that the cluster has admitted.
type Member struct {
	ID      uint64 `json:"id,string"`
	Name    string `json:"name"`
	Address string `json:"address"`
	Learner bool   `json:"learner"` // it has no vote yet
}

// A Roster is the membership. It is never changed in place. Its JSON is stored and sent
// to other nodes, so a new field needs a new format.
type Roster struct {
	Version uint64   `json:"version"` // counts the changes
	Members []Member `json:"members"`
}

// Find returns the first member that matches.
func (r Roster) Find(match func(Member) bool) (m Member, ok bool) {
	if i := slices.IndexFunc(r.Members, match); i >= 0 {
		return r.Members[i], true
	}
	return m, false
}

// ByID returns the member with an id.
func (r Roster) ByID(id uint64) (Member, bool) {
	return r.Find(func(m Member) bool { return m.ID == id })
}

// ByName returns the member with a name.
func (r Roster) ByName(name string) (Member, bool) {
	return r.Find(func(m Member) bool { return m.Name == name })
}

// Has reports whether an id is a member's.
func (r Roster) Has(id uint64) bool {
	_, ok := r.ByID(id)
	return ok
}

// Without returns the next version, which lacks a member.
func (r Roster) Without(id uint64) Roster {
	return Roster{r.Version + 1, slices.DeleteFunc(slices.Clone(r.Members), func(m Member) bool { return m.ID == id })}
}

// With returns the next version, in which a member is added or changed.
func (r Roster) With(m Member) Roster {
	next := r.Without(m.ID)
	next.Members = append(next.Members, m)
	return next
}

// Meta describes a snapshot.
type Meta struct {
	Cluster uint64
	Index   uint64 // of the last entry in it
	Term    uint64 // of that entry
	Roster  Roster
	Level   int // the feature level that a program needs to read the state
}

// Raft returns the snapshot as raft knows it: without its data.
func (m Meta) Raft() *pb.Snapshot {
	conf := new(pb.ConfState)
	for _, member := range m.Roster.Members {
		if member.Learner {
			conf.Learners = append(conf.Learners, member.ID)
		} else {
			conf.Voters = append(conf.Voters, member.ID)
		}
	}
	return pb.EnsureSnapshot(&pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: new(m.Index), Term: new(m.Term), ConfState: conf}})
}
