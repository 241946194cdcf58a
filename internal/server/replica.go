package server

import (
	"math/rand/v2"
	"sync/atomic"

	"beanpole/internal/cluster"
	"beanpole/tube"
)

// In a cluster, what a client sends is not run at once. It becomes an input
// (submit.go) in an entry of the log, and every node runs the entries in the same
// order and at the same stamped times (apply.go). So every node has a conn for
// every client of the cluster, but only the client's own node has its link, and
// replies. The leader adds what no client asks for (lead.go).

// A Proposer sends data towards the cluster's log. It does not block, and may
// lose the data.
type Proposer interface {
	Propose(data []byte)
}

// A replica is what a server has besides when it is a node of a cluster.
type replica struct {
	Proposer
	status cluster.Status
	// ahead is how far the log's time has been seen ahead of this node's clock.
	// A leader adds it, so that time goes on rather than waits for the clock.
	ahead atomic.Int64
	due   tube.Time // when there is next something to propose

	shared
	outbox
	duties
}

// shared is what all nodes agree on, beside the scheduler and the conns.
type shared struct {
	origins    map[uint64]*origin // by node
	lastEpoch  uint64
	lastClient uint64
	rules      []byte // encoded
}

// An origin is a node, as a source of inputs. Its clients belong to one session,
// which ends when the node restarts, is cut off or is evicted.
type origin struct {
	name    string
	session uint64 // zero if there is none
	// epoch changes whenever a session begins or ends. A proposal that does
	// either names the epoch that it expects, so a late copy does nothing.
	epoch     uint64
	nextBatch uint64
	conns     map[uint64]*conn // by their number on the node
}

func newReplica(p Proposer) *replica {
	r := &replica{Proposer: p, shared: shared{origins: map[uint64]*origin{}}}
	r.beginSession()
	return r
}

// beginSession leaves an empty batch to send, which ends any earlier session.
func (r *replica) beginSession() {
	r.outbox = outbox{session: rand.Uint64() | 1, batches: [][]byte{nil}}
}

// joined reports whether the log has taken in this node's session.
func (r *replica) joined() bool { return r.firstBatch > 0 }

func (r *replica) epochOf(node uint64) uint64 {
	if o := r.origins[node]; o != nil {
		return o.epoch
	}
	return 0
}

// closedToClients reports whether a client should look for another node.
func (s *Server) closedToClients() bool {
	return s.replica != nil && (s.replica.status.CutOff || s.replica.leaving)
}

// resign closes this node's clients, whose inputs may or may not have run. The
// next session, or the leader's eviction, frees their jobs.
func (s *Server) resign(why string) {
	if len(s.links) > 0 {
		s.log.Warn().Int("connections", len(s.links)).Msg("closing all clients: " + why)
	}
	for _, c := range s.links {
		s.drop(c)
	}
	s.replica.beginSession()
}

func (s *Server) observe(status cluster.Status) {
	r := s.replica
	if status.CutOff && !r.status.CutOff {
		s.resign("this node is cut off from the majority")
	}
	if status.Term != r.status.Term || status.Leader != r.status.Leader {
		r.sent, r.retryAt = 0, 0 // the old leader may have lost anything
	}
	r.status = status
}

// clusterTime is the time that this node would stamp on an entry.
func (s *Server) clusterTime() tube.Time {
	return s.clock.read() + tube.Time(s.replica.ahead.Load())
}

// A Node is the state of a server as part of a cluster.
type Node struct {
	cluster.Status
	// Ready tells that it has caught up, and can get its clients' commands run.
	Ready bool
	// RulesDiffer tells that its policies or schedules are not those in force.
	RulesDiffer bool
}

func (s *Server) node() *Node {
	r := s.replica
	if r == nil {
		return nil
	}
	return &Node{r.status, r.joined() && !s.closedToClients(), r.warned}
}
