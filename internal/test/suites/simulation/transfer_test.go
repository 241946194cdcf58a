package simulation_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/test/crashfs"
)

// putBacklog puts jobs in a tube that no other client uses.
func (w *world) putBacklog(peer, count int) (jobs []job) {
	c := w.connect(peer, "backlog")
	defer c.Close()
	for i := range count {
		j, err := c.send(put, job{body: fmt.Sprintf("backlog %d/%d %s", c.conn, i, strings.Repeat("x", w.random.IntN(400)))})
		if err != nil {
			w.t.Fatal(err)
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// lacks returns how many of some jobs have no intact body in any of the node's files.
func (n *node) lacks(jobs []job) (count int) {
	stored := bytes.Join(slices.Collect(maps.Values(n.dir.Files())), nil)
	for _, j := range jobs {
		if !bytes.Contains(stored, []byte(j.body)) {
			count++
		}
	}
	return count
}

// expectBacklog requires that a node serves the bodies of some jobs, and has buried none.
func (w *world) expectBacklog(peer int, jobs []job) {
	c := w.connect(peer, "backlog")
	if c == nil {
		w.t.Fatalf("node %s took no client", w.peers[peer].Name)
	}
	defer c.Close()
	for _, want := range jobs {
		id, body, err := c.Standard.Reserve(0)
		if got := (job{id, string(body)}); got != want || err != nil {
			w.t.Fatalf("node %s served %v (%v), want %v", w.peers[peer].Name, got, err, want)
		}
	}
}

// keepPutting has clients on some nodes add and delete large jobs, until stop is called.
func (w *world) keepPutting(peers ...int) (stop func()) {
	var clients sync.WaitGroup
	ctx, cancel := context.WithCancel(w.t.Context())
	for _, peer := range peers {
		w.spawn(&clients, func() {
			for ; ctx.Err() == nil; w.sleep(time.Second) {
				c := w.connect(peer, "load")
				if c == nil {
					continue
				}
				for err := error(nil); err == nil && ctx.Err() == nil; w.sleep(w.upTo(200 * time.Millisecond)) {
					var id uint64
					if id, err = c.Put(make([]byte, 500), 0, 0, 60); err == nil && id%4 != 0 {
						err = c.Standard.Delete(id)
					}
				}
				c.Close()
			}
		})
	}
	return func() {
		cancel()
		w.block(clients.Wait)
	}
}

func (n *node) bodyFiles() (names []string) {
	all, _ := n.dir.List()
	return slices.DeleteFunc(all, func(name string) bool { return !strings.HasSuffix(name, ".bodies") })
}

// Each of these comes while a node fetches bodies.
var interruptions = []struct {
	name  string
	cause func(w *world, receiver int)
}{
	{"nothing", func(*world, int) {}},
	{"the receiver's power is cut", func(w *world, i int) { w.crash(w.nodes()[i]) }},
	{"the leader's power is cut", func(w *world, _ int) { w.crash(w.nodes()[w.leader()]) }},
	{"the receiver is cut off", func(w *world, i int) {
		receiver := w.nodes()[i]
		w.sever(func(from, to *node) bool { return (from == receiver) != (to == receiver) })
	}},
}

func TestANodeCountsOnlyOnceItHasEveryBody(t *testing.T) {
	for i, interruption := range interruptions {
		scenario(t, interruption.name, func(w *world) {
			isNew := (i+len(w.peers)/2)%2 == 0 // so each comes to a new node and to one that is behind
			w.startAll()
			leader := w.leader()
			peer := w.allBut(leader)[0]
			old := w.nodes()[peer]
			w.kill(peer)
			jobs := w.putBacklog(leader, 120)

			// The load makes the others take snapshots while the transfer goes on, at a file every few syncs.
			stop := w.keepPutting(w.allBut(peer)[:2]...)
			defer stop()
			w.setSyncTime(50*time.Millisecond, peer)
			if isNew {
				w.start(old.Peer, new(crashfs.Dir))
				admin := cluster.Admin{Caller: port{world: w}, Address: w.peers[leader].Address}
				w.await("the node to be added", func() bool { return admin.Add(w.t.Context(), old.Peer) == nil })
			} else {
				w.start(old.Peer, old.dir.Kill())
			}
			w.await("a file of bodies", func() bool { return len(w.nodes()[peer].bodyFiles()) > 1 })
			if w.ready(peer) {
				w.t.Fatal("the node was ready before its transfer had got far")
			}
			interruption.cause(w, peer)

			w.await("the node to be ready, or to get a vote", func() bool {
				s := w.nodes()[peer].status()
				return s.Ready || isNew && s.Role == "follower" && s.Leader != 0
			})
			if lacks := w.nodes()[peer].lacks(jobs); lacks > 0 {
				w.t.Errorf("the node lacks %d of %d bodies", lacks, len(jobs))
			}
			w.settle()
			clear(w.syncTime)
			stop()
			w.sleep(5 * time.Second)
			w.expectBacklog(peer, jobs)
		})
	}
}
