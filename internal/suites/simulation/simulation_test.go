// Package simulation_test runs whole clusters in one process, on a fake clock,
// network and disk. The seed decides the faults and the load; Go's scheduler
// decides the order of what falls in one instant.
package simulation_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config"
	"beanpole/internal/crashfs"
	"beanpole/internal/server"
)

var seeds = flag.Uint64("seeds", 3, "how many clusters to simulate")

var recordedTubes = []string{"one", "two"}

// A world is a cluster, and all that surrounds it.
type world struct {
	t       *testing.T
	log     zerolog.Logger
	random  *rand.Rand // the test's own goroutine's
	peers   []cluster.Peer
	rules   server.Rules
	network *network
	copies  copies
	history history
	conns   atomic.Int64
}

func TestSimulation(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			var ops []porcupine.Operation
			synctest.Test(t, func(t *testing.T) { ops = simulate(t, seed) })
			if result := porcupine.CheckOperationsTimeout(model, ops, 2*time.Minute); result != porcupine.Ok {
				t.Errorf("the check for linearizability of %d operations says: %s", len(ops), result)
			}
		})
	}
}

func simulate(t *testing.T, seed uint64) []porcupine.Operation {
	w := newWorld(t, seed)
	defer w.end()
	w.settle()

	var clients sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for range 3 {
		for _, tube := range recordedTubes {
			random := w.fork()
			clients.Go(func() { w.keepVisiting(ctx, random, tube, (*visit).work) })
		}
		random := w.fork()
		clients.Go(func() { w.keepVisiting(ctx, random, "stirred", (*visit).stir) })
	}
	for _, i := range w.random.Perm(len(faults)) {
		time.Sleep(time.Duration(w.random.Int64N(int64(4 * time.Second))))
		w.log.Info().Msg("fault: " + faults[i].name)
		faults[i].strike(w)
	}
	w.settle()
	stop()
	clients.Wait()

	// Every job that is left must now be there to be had.
	w.network.change(func() { w.network.loss = 0 })
	time.Sleep(10 * time.Second)
	settled := w.history.now()
	for _, tube := range recordedTubes {
		w.empty(tube)
	}

	ops := w.history.complete(settled)
	w.copies.mu.Lock()
	defer w.copies.mu.Unlock()
	t.Logf("%d nodes, %d operations, %d hashes compared", len(w.peers), len(ops), w.copies.compared)
	if len(ops) < 100 || w.copies.compared < 100 {
		t.Error("too little happened to tell anything")
	}
	return ops
}

func newWorld(t *testing.T, seed uint64) *world {
	rules, err := config.Load("testdata/rules.toml", 100)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), copies: copies{hashes: map[uint64]uint64{}},
		rules: rules,
		log:   zerolog.New(t.Output()).Level(zerolog.InfoLevel).With().Timestamp().Logger(),
	}
	w.network = &network{random: w.fork(), nodes: map[string]*node{}, cut: map[[2]string]bool{}, loss: usualLoss}
	for _, name := range []string{"a", "b", "c", "d", "e"}[:3+seed%3/2*2] {
		w.peers = append(w.peers, cluster.Peer{Name: name, Address: name + ":1"})
	}
	for _, p := range w.peers {
		w.start(p, new(crashfs.Dir))
	}
	return w
}

func (w *world) fork() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

func (w *world) end() {
	for _, n := range w.nodes() {
		if n != nil {
			n.stop()
			n.running.Wait()
		}
	}
	time.Sleep(time.Minute) // for the last messages and clients
}

func (w *world) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (w *world) settle() {
	w.await("all nodes to be ready", func() bool {
		return !slices.ContainsFunc(w.nodes(), func(n *node) bool { return !n.status().Ready })
	})
}

// empty reserves until there is nothing left.
func (w *world) empty(tube string) {
	v := w.connect(w.random.IntN(len(w.peers)), tube)
	if v == nil {
		w.t.Fatal("a node of a sound cluster takes no clients")
	}
	defer v.Close()
	for held := -1; len(v.held) > held; {
		if held = len(v.held); !v.do(reserve, job{}) {
			w.t.Fatal("a node of a sound cluster closed a client")
		}
	}
}
