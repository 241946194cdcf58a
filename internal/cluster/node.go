// Package cluster keeps a Machine in step on several nodes, with raft. It knows
// nothing of queues, and has no socket of its own.
//
// A node first finds or founds its cluster (form.go). Then three goroutines pass
// work to each other: one runs raft and never waits (loop.go), one writes the
// log (writer.go), and one runs the Machine (applier.go). The loop only passes
// events between raft and its parts. Each part owns its state, and none knows the loop.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"beanpole/internal/cluster/store"
)

// ErrRemoved is why a node stops once it is no longer a member.
var ErrRemoved = errors.New("this node was removed from the cluster; to join again, start it on an empty directory")

// A Node is one member of a cluster, or one that waits to be.
type Node struct {
	config  Config
	id      uint64
	store   *store.Store
	machine Machine
	keeper  atomic.Pointer[BodyKeeper] // the machine, for other goroutines
	joining Status                     // the last status that the machine observed before the loop began

	cluster atomic.Uint64 // zero until the node is a member
	report  atomic.Pointer[Report]
	memory  logMemory
	budget  budget
	orders  auditedOrders

	// These are only for an operator.
	contacts atomic.Pointer[map[string]Contact]
	diskFree atomic.Pointer[int64]

	// These carry work to the loop.
	proposals chan []byte
	inbox     chan envelope
	tasks     chan func(*loop)
	wake      signal // raised after each send to one of them

	goroutines *goroutines
	prober     *prober
	stopped    chan struct{}
}

// Open reads a node's directory, and gives an empty one its id. Run must follow.
func Open(config Config) (*Node, error) {
	config.SnapshotFloor = cmp.Or(config.SnapshotFloor, defaultSnapshotFloor)
	config.Timing, config.Level = config.Timing.withDefaults(), max(config.Level, firstLevel)
	if config.Scheduler == nil {
		config.Scheduler = goScheduler{}
	}
	config.Peers = slices.SortedFunc(slices.Values(config.Peers), func(a, b Peer) int { return cmp.Compare(a.Name, b.Name) })
	n := &Node{
		config: config, stopped: make(chan struct{}), wake: newSignal(),
		proposals: make(chan []byte, 4096), inbox: make(chan envelope, 4096), tasks: make(chan func(*loop), 64),
	}
	n.orders.pending = map[request]time.Time{}
	n.goroutines = &goroutines{scheduler: config.Scheduler}
	n.prober = &prober{caller: config.Transport, timeout: config.Timing.Probe, own: &n.report, goroutines: n.goroutines}
	n.budget.measure(config.Capacity)
	s, err := store.Open(config.Dir, segmentSize(config.SnapshotFloor, n.budget.capacity.Load()))
	if err != nil {
		return nil, err
	}
	n.store = s
	if err := n.identify(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return n, nil
}

// randomID leaves out zero and the highest numbers, which are raft's own.
func randomID() uint64 {
	var p [8]byte
	_, _ = rand.Read(p[:]) // it never fails
	return 1 + binary.LittleEndian.Uint64(p[:])%(1<<63-1)
}

func (n *Node) identify() error {
	var name string
	n.id, name = n.store.Identity()
	report := Report{Role: roleJoining, Peers: n.config.Peers, Seeded: n.config.Seed != nil}
	if snapshot := n.store.Snapshot(); snapshot != nil {
		defer snapshot.Release()
		if name != n.config.Name {
			return fmt.Errorf("it belongs to node %s, not %s", name, n.config.Name)
		}
		if err := checkLevel(name, n.config.Level, snapshot.Level); err != nil {
			return err
		}
		n.cluster.Store(snapshot.Cluster)
		report = Report{Role: roleFollower, Cluster: snapshot.Cluster, ClusterLevel: snapshot.Level, Roster: snapshot.Roster}
	} else if n.id == 0 || name != n.config.Name {
		n.id = randomID()
		if err := n.store.Identify(n.id, n.config.Name); err != nil {
			return err
		}
	}
	n.setReport(report)
	return nil
}

// Run takes part in the cluster until the context ends or the node fails. It
// closes the directory, and leaves no call to the machine running.
func (n *Node) Run(outer context.Context, machine Machine) error {
	defer close(n.stopped)
	ctx, stop := context.WithCancelCause(outer)
	n.machine, n.goroutines.stop = machine, stop

	err := n.form(ctx)
	if err == nil {
		err = n.refuseOutdatedMembers(ctx)
	}
	if err == nil && n.config.Formed != nil {
		err = n.config.Formed()
	}
	if err == nil {
		err = n.runLoop(ctx)
	}
	stop(err)
	n.goroutines.block(n.goroutines.workers.Wait)

	closeErr := n.store.Close()
	if err = context.Cause(ctx); errors.Is(err, context.Cause(outer)) {
		return closeErr
	}
	return err
}

// post has the loop run a task, unless it ends first.
func (n *Node) post(ctx context.Context, task func(*loop)) {
	if ctx.Err() != nil {
		return
	}
	select {
	case n.tasks <- task:
		n.wake.raise()
	case <-ctx.Done():
	case <-n.stopped:
	}
}

// ClusterID returns the id of the node's cluster, or zero while it has none.
func (n *Node) ClusterID() uint64 { return n.cluster.Load() }

// Propose offers a copy of the data for the log. It never blocks, and may drop it.
func (n *Node) Propose(data []byte) {
	if len(data) > MaxProposal || n.report.Load().Leader == "" {
		return
	}
	select {
	case n.proposals <- append(make([]byte, stampLen, stampLen+len(data)), data...):
		n.wake.raise()
	default:
	}
}

// Receive takes a message that another node has sent. It never blocks, and does
// not keep the slice. An error means that the message is invalid.
func (n *Node) Receive(message []byte) error {
	e, err := decode(message)
	switch cluster := n.ClusterID(); {
	case err != nil:
		return err
	case cluster != 0 && e.cluster != cluster:
		return errors.New("a message is from another cluster")
	case e.GetTo() != n.id:
		return ErrMisdirected
	case cluster == 0:
		return nil
	}
	select {
	case n.inbox <- e:
		n.wake.raise()
	default:
	}
	return nil
}
