// Package simulation_test runs whole clusters in one process, on a fake clock,
// network and disk. The seed decides everything: the faults, the load, the random
// numbers of the nodes, and the order in which goroutines run.
package simulation_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/test/crashfs"
)

var seeds = flag.Uint64("seeds", 3, "how many clusters to simulate")

var recordedTubes = []string{"one", "two"}

// A world is a cluster, and all that surrounds it.
type world struct {
	*scheduler
	t       *testing.T
	log     zerolog.Logger
	random  *rand.Rand
	peers   []cluster.Peer
	rules   rules.Set
	network *network
	copies  copies
	history history
	conns   int
	began   time.Time
	trace   []event

	regrouped   string                       // the recorded tube whose groups may be changing, if any
	beforeApply func(*node, []cluster.Entry) // may be nil

	snapshotFloor int64
	syncTime      map[string]time.Duration // of the nodes with slow disks, by name
}

func TestSimulation(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { simulate(t, seed) })
	}
}

// simulate runs one cluster, checks what its clients saw, and returns it stopped.
func simulate(t *testing.T, seed uint64) *world {
	t.Helper()
	return simulateWith(t, seed, (*world).run)
}

func simulateWith(t *testing.T, seed uint64, run func(*world) []porcupine.Operation) (w *world) {
	t.Helper()
	cryptotest.SetGlobalRandom(t, seed) // for the nodes' ids, and raft's election timeouts
	var ops []porcupine.Operation
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, seed)
		defer w.end()
		ops = run(w)
	})
	if result := porcupine.CheckOperationsTimeout(model, ops, 2*time.Minute); result != porcupine.Ok {
		t.Errorf("the check for linearizability of %d operations says: %s", len(ops), result)
	}
	return w
}

func (w *world) run() []porcupine.Operation {
	// A node is upgraded when it first restarts, so the level rises among the faults.
	for _, p := range w.peers {
		w.startAt(engine.FirstLevel, p, new(crashfs.Dir))
	}
	w.settle()

	clients := w.newCrowd()
	defer clients.cancel()
	for range 3 {
		clients.add((*connection).work, recordedTubes...)
		clients.add((*connection).workUnrecorded, "stirred")
	}
	w.causeFaults()
	clients.stop()
	return w.finish()
}

// finish requires that every job that is left is there to be had, and returns the history.
func (w *world) finish() []porcupine.Operation {
	w.regrouped = ""
	w.network.loss = 0
	w.sleep(10 * time.Second)
	for _, n := range w.nodes() {
		if level := n.server.Machine().Level(); level != int(engine.LatestLevel) {
			w.t.Errorf("all nodes are upgraded, but node %s is at level %d", n.Name, level)
		}
	}
	settled := w.history.now()
	for _, tube := range recordedTubes {
		w.empty(tube)
	}

	ops := w.history.complete(settled)
	w.t.Logf("%d nodes, %d operations, %d hashes compared", len(w.peers), len(ops), w.copies.compared)
	if len(ops) < 100 || w.copies.compared < 100 {
		w.t.Error("too little happened to tell anything")
	}
	return ops
}

// causeFaults causes each fault once, and waits for the cluster to recover.
func (w *world) causeFaults() {
	for _, i := range w.random.Perm(len(faults)) {
		w.sleep(w.upTo(4 * time.Second))
		w.log.Info().Msg("fault: " + faults[i].name)
		faults[i].cause(w)
	}
	w.settle()
}

func loadRules(t *testing.T, name string) rules.Set {
	t.Helper()
	set, err := config.Load("testdata/"+name, 100)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), copies: copies{hashes: map[uint64]uint64{}},
		rules: loadRules(t, "rules.toml"), snapshotFloor: lowFloor, syncTime: map[string]time.Duration{},
		log: zerolog.New(t.Output()).Level(zerolog.InfoLevel).With().Timestamp().Logger(),
	}
	w.scheduler, w.began = startScheduler(w.random), time.Now()
	w.network = &network{nodes: map[string]*node{}, cut: map[[2]string]bool{}, bulkDelay: map[[2]string]time.Duration{}, loss: usualLoss}
	for _, name := range []string{"a", "b", "c", "d", "e"}[:3+seed%3/2*2] {
		w.peers = append(w.peers, cluster.Peer{Name: name, Address: name + ":1"})
	}
	return w
}

// upTo returns a random duration below a limit.
func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit)))
}

func (w *world) end() {
	for _, n := range w.nodes() {
		if n != nil {
			n.stop()
			w.block(n.running.Wait)
		}
	}
	w.sleep(time.Minute) // for the last messages and clients
	w.stopScheduling()
}

func (w *world) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); w.sleep(100 * time.Millisecond) {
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
		w.t.Fatal("a node of a healthy cluster takes no clients")
	}
	defer v.Close()
	for held := -1; len(v.held) > held; {
		if held = len(v.held); !v.do(reserve, job{}) {
			w.t.Fatal("a node of a healthy cluster closed a client")
		}
	}
}
