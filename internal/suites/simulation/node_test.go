package simulation_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/crashfs"
	"beanpole/internal/server"
)

// A node is one life of a server, from its start to its crash.
type node struct {
	*world
	cluster.Peer
	dir    *crashfs.Dir
	member *cluster.Node
	server *server.Server

	alive   context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func (w *world) start(peer cluster.Peer, dir *crashfs.Dir) {
	n := &node{world: w, Peer: peer, dir: dir}
	n.alive, n.end = context.WithCancel(context.Background())
	log := w.log.With().Str("node", peer.Name).Logger()

	// Crashes must be able to fall between a write and its sync.
	slowest := 1 + w.random.Int64N(int64(10*time.Millisecond))
	dir.Before = func(op crashfs.Op) error {
		if op.Method == "Sync" {
			time.Sleep(time.Duration(rand.Int64N(slowest)))
		}
		return nil
	}
	var err error
	n.member, err = cluster.Open(cluster.Config{
		Name: peer.Name, Peers: w.peers, Dir: dir, Transport: port{w.network, n}, Log: log, SnapshotFloor: 16 << 10,
	})
	if err != nil {
		w.t.Fatalf("node %s does not start: %v", peer.Name, err)
	}

	// Neither its clock nor its flags may make a node's copy differ.
	skew := time.Duration(w.random.Int64N(int64(20*time.Second))) - 10*time.Second
	n.server, err = server.New(n.alive, server.Config{
		Portable: true, Cluster: n.member, Log: log, Rules: w.rules, MaxJobSize: 500 + w.random.IntN(500),
		Now: func() time.Time { return time.Now().Add(skew) },
	})
	if err != nil {
		w.t.Fatal(err)
	}

	w.network.change(func() { w.network.nodes[peer.Address] = n })
	serving, stop := context.WithCancel(context.Background())
	n.running.Go(func() { n.check(n.server.Serve(serving)) })
	n.running.Go(func() {
		defer stop()
		n.check(n.member.Run(n.alive, witness{n.server.Machine(), n}))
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
	n.network.change(func() { delete(n.network.nodes, n.Address) })
	n.end()
}

func (n *node) status() *server.Node {
	overview, err := n.server.Overview(n.alive)
	if err != nil {
		return new(server.Node)
	}
	return overview.Node
}

// A witness compares a node's state with the others' at the same entry.
type witness struct {
	cluster.Machine
	node *node
}

func (w witness) Apply(entries []cluster.Entry) error {
	applied := w.Machine.Apply(entries)
	hash, err := w.node.server.Digest()
	if err = errors.Join(applied, err); err == nil {
		w.node.copies.compare(w.node, entries[len(entries)-1].Index, hash)
	}
	return err
}

type copies struct {
	mu       sync.Mutex
	hashes   map[uint64]uint64 // by index
	compared int
	differ   bool
}

func (c *copies) compare(n *node, index, hash uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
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
