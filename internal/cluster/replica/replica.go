// Package replica runs an engine on a cluster's log.
//
// What a client sends is not run at once. It becomes an input in an entry of the
// log (submit.go), and every node applies the entries in the same order and at
// the times that the leader stamped on them (apply.go). So every node has a
// session for every client of the cluster, but only the client's own node
// replies. What changes no job stays out of the log (unlogged.go). The leader adds the entries that no client asks for (lead.go).
package replica

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

// A Proposer sends data towards the cluster's log. It does not block, and may
// lose the data.
type Proposer interface {
	Propose(data []byte)
}

// A Loop is the event loop that a replica lives on. Its methods may be called on
// any goroutine.
type Loop interface {
	// Now reads the node's clock.
	Now() tube.Time
	// Post has the loop call f, and reports whether it will.
	Post(f func()) bool
	// Call has the loop call f, and waits for that.
	Call(ctx context.Context, f func()) error
}

// Clients are this node's open connections. The methods are called on the loop.
type Clients interface {
	// Session returns the session of a connection, or nil if it has been closed.
	Session(conn uint64) *engine.Session
	// Applied follows each input. It names the connection that submitted the
	// input, or zero if that was on another node.
	Applied(conn uint64)
	// CloseAll closes every connection, and logs the reason if there was any.
	CloseAll(why string)
}

// Config describes a replica. Only Rules, Random and LimitedMemory may be left out.
type Config struct {
	// Engine must be new and at the first level. Only the replica may change it.
	Engine   *engine.Engine
	Loop     Loop
	Clients  Clients
	Proposer Proposer
	// Rules are this node's own. rules.go says when they come into force.
	Rules rules.Set
	Log   zerolog.Logger
	// Random stands in for rand.Uint64.
	Random func() uint64
	// LimitedMemory has the old state dropped before a snapshot is read, rather than after.
	LimitedMemory bool
}

// A Replica is one node's copy of the queue. Its methods belong to the loop's
// goroutine, unless they say otherwise.
type Replica struct {
	engine   *engine.Engine
	loop     Loop
	clients  Clients
	proposer Proposer
	log      zerolog.Logger
	random   func() uint64
	levelOf  func(protocol.Verb) engine.Level // tests raise a command's level

	status        cluster.Status
	leaving       bool
	limitedMemory bool
	// ahead is how far the log's time has been seen ahead of this node's clock.
	// A leader adds it, so that time goes on rather than waits for the clock.
	ahead atomic.Int64
	level atomic.Int64 // the engine's, for other goroutines
	size  atomic.Int64 // stateSize, likewise

	rulesNotInForce atomic.Bool // ownRules.warned, likewise

	shared        shared
	outbox        outbox
	dropped       uint64 // the incarnation before the outbox's, whose inputs may still come
	progress      progress
	proposalTimes proposalTimes
	ownRules      ownRules
	command       protocol.Command // the one being applied
}

// shared is what all nodes agree on, beside the engine.
type shared struct {
	members   map[uint64]*member // by node id
	lastEpoch uint64
	rules     sharedRules
}

// newShared returns the state of a new cluster.
func newShared() shared {
	return shared{members: map[uint64]*member{}, rules: sharedRules{awaited: true, files: map[uint64]fileRecord{}}}
}

// A member is a node, as a source of inputs. Its clients belong to one
// incarnation, which ends when the node restarts, is cut off or is evicted.
type member struct {
	name        string
	incarnation uint64 // a random number, or zero if there is none
	// epoch changes whenever an incarnation begins or ends. A proposal that does
	// either names the epoch that it expects, so a late copy of it does nothing.
	epoch     uint64
	nextBatch uint64
	sessions  map[uint64]*engine.Session // by their connections' numbers
}

func (s *shared) epochOf(node uint64) uint64 {
	if m := s.members[node]; m != nil {
		return m.epoch
	}
	return 0
}

// New returns a replica that has applied nothing.
func New(config Config) *Replica {
	r := &Replica{
		engine: config.Engine, loop: config.Loop, clients: config.Clients, proposer: config.Proposer,
		log: config.Log, random: config.Random, levelOf: engine.LevelOf, limitedMemory: config.LimitedMemory,
		shared: newShared(),
	}
	if r.random == nil {
		r.random = rand.Uint64
	}
	r.engine.ConfirmWakeUps()
	r.level.Store(int64(r.engine.Level()))
	r.outbox, r.ownRules = newOutbox(r.random()), newOwnRules(config.Rules, r.random())
	return r
}

// Leads reports whether this node is the leader.
func (r *Replica) Leads() bool { return r.status.Leader != 0 && r.status.Leader == r.status.ID }

// TakesClients reports whether a new client may stay, or should look for another node.
func (r *Replica) TakesClients() bool { return !r.status.CutOff && !r.lags() && !r.leaving }

// Time returns the time that this node would stamp on an entry. Any goroutine may call it.
func (r *Replica) Time() tube.Time { return r.loop.Now() + tube.Time(r.ahead.Load()) }

// Memory returns the bytes of the inputs that have not been applied yet.
func (r *Replica) Memory() int64 { return r.outbox.memory() }

// dropClients closes this node's clients, whose inputs may or may not have run. The
// next incarnation, or the leader's eviction, frees their jobs.
func (r *Replica) dropClients(why string) {
	r.clients.CloseAll(why)
	r.engine.ForgetTallies()
	r.dropped, r.outbox = r.outbox.incarnation, newOutbox(r.random())
}

func (r *Replica) observe(status cluster.Status) {
	if status.CutOff && !r.status.CutOff {
		r.dropClients("this node is cut off from the majority")
	} else if status.Behind && !r.status.Behind {
		r.dropClients("this node lags behind the majority")
	}
	if status.Term != r.status.Term || status.Leader != r.status.Leader {
		r.outbox.sent, r.proposalTimes.retryAt, r.ownRules.proposeAt = 0, 0, 0 // the old leader may have lost anything
	}
	r.status = status
}

// A Status is the state of a replica as part of its cluster.
type Status struct {
	cluster.Status
	// Ready tells that it has caught up, and can get its clients' commands run.
	Ready bool
	// RulesDiffer tells that its policies or schedules are not those in force.
	RulesDiffer bool
}

// Status returns the replica's state.
func (r *Replica) Status() Status {
	return Status{r.status, r.outbox.joined() && r.TakesClients(), r.ownRules.warned}
}
