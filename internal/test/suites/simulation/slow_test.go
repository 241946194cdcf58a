package simulation_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"beanpole/internal/test/crashfs"
)

// forever is longer than any test runs.
const forever = time.Hour

// With the low floor, most writes start a segment or drop one, and take several syncs.
const lowFloor, usualFloor = 16 << 10, 1 << 20

// scenario runs a test on clusters of three and five nodes, which the test starts.
// The network loses no messages.
func scenario(t *testing.T, name string, test func(*world)) {
	for seed := range max(2, *seeds-1) {
		t.Run(fmt.Sprint(name, "/seed", seed+1), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed+1)
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed+1)
				defer w.end()
				defer clear(w.syncTime) // so that the nodes can stop
				w.network.loss, w.rules.Schedules = 0, nil
				test(w)
			})
		})
	}
}

func (w *world) startAll() {
	for _, p := range w.peers {
		w.start(p, new(crashfs.Dir))
	}
	w.settle()
}

func (w *world) setSyncTime(d time.Duration, peers ...int) {
	for _, i := range peers {
		w.syncTime[w.peers[i].Name] = d
	}
}

func (w *world) allBut(left ...int) (peers []int) {
	for i := range w.peers {
		if !slices.Contains(left, i) {
			peers = append(peers, i)
		}
	}
	return peers
}

// leader waits for a node that leads, and returns its number.
func (w *world) leader() (peer int) {
	w.await("a leader", func() bool {
		peer = slices.IndexFunc(w.nodes(), func(n *node) bool { return n != nil && n.status().Role == "leader" })
		return peer >= 0
	})
	return peer
}

func (w *world) ready(peer int) bool { return w.nodes()[peer].status().Ready }

func (w *world) kill(peer int) {
	n := w.nodes()[peer]
	n.stop()
	w.block(n.running.Wait)
}

// keepBusy has a client on each of the nodes put jobs until stop is called. The
// nodes must stay ready, and keep those clients.
func (w *world) keepBusy(peers ...int) (stop func()) {
	var clients sync.WaitGroup
	ctx, cancel := context.WithCancel(w.t.Context())
	for _, i := range peers {
		w.spawn(&clients, func() {
			c := w.connect(i, "one")
			if c == nil {
				w.t.Errorf("node %s took no client", w.peers[i].Name)
				return
			}
			defer c.Close()
			for more := true; more; more = ctx.Err() == nil {
				if !c.do(put, job{body: "x"}) || !w.ready(i) {
					w.t.Errorf("node %s closed its client, or is not ready", w.peers[i].Name)
					return
				}
				w.sleep(w.upTo(time.Second))
			}
		})
	}
	return func() {
		cancel()
		w.block(clients.Wait)
	}
}

// serveSteadily checks that the nodes serve for a while under one leader.
func (w *world) serveSteadily(peers ...int) {
	n := w.nodes()[w.leader()]
	term, stop := n.status().Term, w.keepBusy(peers...)
	w.sleep(40 * time.Second)
	if stop(); n.status().Term != term || n.status().Role != "leader" {
		w.t.Errorf("node %s led in term %d, and is %s in term %d", n.Name, term, n.status().Role, n.status().Term)
	}
}

func TestSlowDisksMakeASlowCluster(t *testing.T) {
	for _, disks := range []struct {
		sync  time.Duration
		floor int64
	}{{1100 * time.Millisecond, lowFloor}, {5 * time.Second, usualFloor}} {
		scenario(t, fmt.Sprint("from the start ", disks.sync), func(w *world) {
			w.snapshotFloor = disks.floor
			w.setSyncTime(disks.sync, w.allBut()...)
			w.startAll()
			w.serveSteadily(w.allBut()...)
			old := w.leader()
			w.kill(old)
			w.leader()
			w.await("the others to be ready", func() bool {
				return !slices.ContainsFunc(w.allBut(old), func(i int) bool { return !w.ready(i) })
			})
			w.keepBusy(w.allBut(old)...)()
		})
	}
	scenario(t, "all of a sudden", func(w *world) {
		w.startAll()
		w.setSyncTime(3*time.Second, w.allBut()...)
		w.serveSteadily(w.allBut()...)
	})
}

// expectFailover kills the leader, and requires a new one within a time.
func (w *world) expectFailover(leader int, within time.Duration) {
	w.t.Helper()
	w.kill(leader)
	began := time.Now()
	if w.leader(); time.Since(began) > within {
		w.t.Errorf("the election took %v", time.Since(began))
	}
}

// The quick nodes time out first, but cannot win without waiting for a slow one.
func TestAnElectionWaitsForTheSlowVotersThatItNeeds(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		old := w.leader()
		w.setSyncTime(4*time.Second, w.allBut(old)[:len(w.peers)/2]...)
		w.expectFailover(old, 12*time.Second)
	})
}

func TestFailoverIsQuickWhileAMajorityHasQuickDisks(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		old := w.leader()
		w.setSyncTime(forever, w.allBut(old)[:len(w.peers)/2-1]...)
		w.expectFailover(old, 2500*time.Millisecond)
	})
}

func TestALeaderWhoseDiskAloneStallsTransfersItsLeadership(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		old := w.leader()
		w.setSyncTime(forever, old)
		defer w.keepBusy(w.allBut(old)...)()
		if w.sleep(6 * time.Second); w.leader() == old {
			w.t.Error("it still leads")
		}
	})
}

// Nodes that all stood as soon as their last writes had ended would split the vote.
func TestClientsOutlastAnElectionWithSyncsOfASecond(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.snapshotFloor = usualFloor
		w.startAll()
		w.setSyncTime(1100*time.Millisecond, w.allBut()...)
		old := w.leader()
		defer w.keepBusy(w.allBut(old)...)()
		w.sleep(10 * time.Second)
		w.kill(old)
		w.sleep(10 * time.Second)
	})
}
