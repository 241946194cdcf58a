package simulation_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
)

// A node is one run of a server, from its start to its crash.
type node struct {
	*world
	cluster.Peer
	dir    *crashfs.Dir
	member *cluster.Node
	server *server.Server
	keeper cluster.BodyKeeper

	alive   context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func (w *world) start(peer cluster.Peer, dir *crashfs.Dir) { w.startAt(engine.LatestLevel, peer, dir) }

// startAt starts a node that reports a feature level as its highest.
func (w *world) startAt(level engine.Level, peer cluster.Peer, dir *crashfs.Dir) {
	n := &node{world: w, Peer: peer, dir: dir}
	n.alive, n.end = context.WithCancel(context.Background())
	log := w.log.With().Str("node", peer.Name).Logger()

	// Crashes must be able to fall between a write and its sync.
	slowest := 1 + w.upTo(10*time.Millisecond)
	dir.Before = func(op crashfs.Op) error {
		if op.Method == "Sync" {
			began := time.Now()
			w.sleep(w.upTo(slowest))
			for time.Since(began) < w.syncTime[peer.Name] && n.alive.Err() == nil {
				w.sleep(100 * time.Millisecond)
			}
		}
		return nil
	}
	var err error
	n.member, err = cluster.Open(cluster.Config{
		Name: peer.Name, Peers: w.peers, Dir: dir, Transport: port{w, n}, Log: log, SnapshotFloor: w.snapshotFloor,
		Level: int(level), Scheduler: w.scheduler,
	})
	if err != nil {
		w.t.Fatalf("node %s does not start: %v", peer.Name, err)
	}

	// Neither its clock nor its flags may make a node's copy differ.
	skew := w.upTo(20*time.Second) - 10*time.Second
	n.server, err = server.New(n.alive, server.Config{
		Portable: true, Cluster: n.member, Log: log, Rules: w.rules, MaxJobSize: 500 + w.random.IntN(500),
		Journal: journal.Config{BodyCache: w.bodyCache()},
		Now:     func() time.Time { return time.Now().Add(skew) },
		Random:  rand.New(rand.NewPCG(w.random.Uint64(), 0)).Uint64,
	})
	if err != nil {
		w.t.Fatal(err)
	}

	machine := n.server.Machine()
	n.keeper, w.network.nodes[peer.Address] = machine.(cluster.BodyKeeper), n
	serving, stop := context.WithCancel(context.Background())
	w.spawn(&n.running, func() { n.check(n.server.Serve(serving)) })
	w.spawn(&n.running, func() {
		defer stop()
		n.check(n.member.Run(n.alive, checkedKeeper{checkedMachine{machine, n}, n.keeper}))
	})
}

func (n *node) check(err error) {
	if err != nil && n.alive.Err() == nil {
		n.t.Errorf("node %s stopped: %v", n.Name, err)
	}
}

// stop takes a node off the network at once. What it writes later goes to a
// directory that has been copied by then.
func (n *node) stop() {
	delete(n.network.nodes, n.Address)
	n.end()
}

func (n *node) status() *replica.Status {
	defer n.Suspend()()
	overview, err := n.server.Overview(n.alive)
	if err != nil {
		return new(replica.Status)
	}
	return overview.Node
}

// A checkedMachine compares a node's state with the others' at the same entry. Each
// call that gives the server work ends a turn.
type checkedMachine struct {
	cluster.Machine
	node *node
}

func (m checkedMachine) Apply(entries []cluster.Entry) error {
	var applied, err error
	var hash uint64
	if m.node.beforeApply != nil {
		m.node.beforeApply(m.node, entries)
	}
	m.node.block(func() { applied = m.Machine.Apply(entries) })
	m.node.block(func() { hash, err = m.node.server.Digest() })
	if err = errors.Join(applied, err); err == nil {
		index := entries[len(entries)-1].Index
		m.node.record("%s has the digest %x after entry %d", m.node.Name, hash, index)
		m.node.copies.compare(m.node, index, hash)
	}
	return err
}

func (m checkedMachine) Snapshot() (func(io.Writer) error, error) {
	defer m.node.Suspend()()
	write, err := m.Machine.Snapshot()
	return func(w io.Writer) error {
		defer m.node.Suspend()()
		return write(w)
	}, err
}

func (m checkedMachine) Restore(r io.Reader) error {
	defer m.node.Suspend()()
	return m.Machine.Restore(r)
}

func (m checkedMachine) Observe(status cluster.Status) {
	defer m.node.Suspend()()
	m.Machine.Observe(status)
}

type copies struct {
	hashes   map[uint64]uint64 // by index
	compared int
	differ   bool
}

func (c *copies) compare(n *node, index, hash uint64) {
	switch first, seen := c.hashes[index]; {
	case !seen:
		c.hashes[index] = hash
	case first == hash:
		c.compared++
	case !c.differ:
		c.differ = true
		n.t.Errorf("node %s differs from another after entry %d", n.Name, index)
	}
}
