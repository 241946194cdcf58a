package simulation_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/server"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
)

func isBodyFile(name string) bool { return strings.HasSuffix(name, ".bodies") }

func (n *node) bodyBytes() (bytes int) {
	for name, data := range n.dir.Files() {
		if isBodyFile(name) {
			bytes += len(data)
		}
	}
	return bytes
}

// watchDisk has a function called before each operation on the node's directory.
func (n *node) watchDisk(before func(crashfs.Op)) {
	usual := n.dir.Before
	n.dir.Before = func(op crashfs.Op) error {
		before(op)
		return usual(op)
	}
}

// A stock is jobs that no other client touches, of which some leave in no order.
type stock struct {
	*world
	jobs []job
}

// churn puts jobs through a node, and deletes one for each with a chance. It stops if the node fails.
func (s *stock) churn(peer, puts int, deletes float64) {
	c := s.connect(peer, "stock")
	if c == nil {
		return
	}
	defer c.Close()
	for i := range puts {
		j, err := c.send(put, job{body: fmt.Sprintf("stock %d/%d %s", c.conn, i, strings.Repeat("x", 300))})
		if err != nil {
			return
		}
		if s.jobs = append(s.jobs, j); s.random.Float64() < deletes && !s.removeOne(c) {
			return
		}
	}
}

func (s *stock) removeOne(c *connection) bool {
	i := s.random.IntN(len(s.jobs))
	j := s.jobs[i]
	s.jobs[i], s.jobs = s.jobs[len(s.jobs)-1], s.jobs[:len(s.jobs)-1]
	_, err := c.send(remove, j)
	return err == nil
}

func (s *stock) shrinkTo(jobs int) {
	c := s.connect(s.leader(), "stock")
	defer c.Close()
	for len(s.jobs) > jobs {
		if !s.removeOne(c) {
			s.t.Fatal("a delete has failed")
		}
	}
	s.sleep(3 * time.Second)
}

// expectEverywhere requires that each node has each body, without the help of another.
func (s *stock) expectEverywhere() {
	var ids []uint64
	for _, j := range s.jobs {
		ids = append(ids, j.id)
	}
	for _, n := range s.nodes() {
		var all []cluster.Body
		var err error
		if s.block(func() { all, err = n.keeper.ReadBodies(ids) }); err != nil {
			s.t.Fatal(err)
		}
		for i, body := range all {
			if body.State != cluster.BodyFound || string(body.Bytes) != s.jobs[i].body {
				s.t.Fatalf("node %s has %+v for job %d", n.Name, body, ids[i])
			}
		}
	}
}

// Another node would make up for a lost body, so this looks at what an export finds.
func TestAPowerCutAtAnyStepLosesNoBody(t *testing.T) {
	scenario(t, "churn", func(w *world) {
		w.startAll()
		n, s, cuts := w.nodes()[w.leader()], &stock{world: w}, map[string]int{}
		n.watchDisk(func(op crashfs.Op) {
			changes := op.Method == "Sync" || op.Method == "Remove" || op.Method == "Create"
			if !changes || !isBodyFile(op.Name) && w.random.IntN(16) > 0 {
				return
			}
			cuts[op.Method]++
			left := n.dir.PowerCut(w.random.Uint64())
			if lost, err := server.Export(func(m cluster.Machine) error {
				_, _, err := cluster.Replay(left, m)
				return err
			}, journal.Config{Dir: new(crashfs.Dir), SegmentSize: 1 << 20}); lost > 0 || err != nil {
				w.t.Errorf("a power cut before %+v loses %d bodies: %v", op, lost, err)
			}
		})
		s.churn(w.leader(), 150, 0.4)
		s.shrinkTo(10)
		s.expectEverywhere()
		if cuts["Create"] < 10 || cuts["Remove"] < 10 {
			w.t.Errorf("too few steps were tried: %v", cuts)
		}
	})
}

func TestBodyFilesFollowTheBacklogDown(t *testing.T) {
	scenario(t, "in no order", func(w *world) {
		w.startAll()
		s := &stock{world: w}
		s.churn(w.leader(), 200, 0)
		for _, step := range []struct{ jobs, least, most int }{{200, 45_000, 68_000}, {20, 3000, 18_000}, {0, 0, 0}} {
			s.shrinkTo(step.jobs)
			s.expectEverywhere()
			for _, n := range w.nodes() {
				if bytes := n.bodyBytes(); bytes < step.least || bytes > step.most {
					w.t.Errorf("node %s has %d bytes in files for %d jobs", n.Name, bytes, step.jobs)
				}
			}
		}
	})
}

func TestAQueueThatKeepsUpWritesHardlyABodyTwice(t *testing.T) {
	scenario(t, "put and delete", func(w *world) {
		w.startAll()
		created := map[bool]int{} // a file would have one body at most
		w.nodes()[0].watchDisk(func(op crashfs.Op) {
			if op.Method == "Create" && (isBodyFile(op.Name) || strings.HasSuffix(op.Name, ".snap")) {
				created[isBodyFile(op.Name)]++
			}
		})
		(&stock{world: w}).churn(w.leader(), 200, 1)
		if snapshots := created[false]; snapshots < 5 || created[true] > snapshots {
			w.t.Errorf("%d snapshots came with %d files of bodies", snapshots, created[true])
		}
	})
}

func TestEveryNodeHasABacklogAfterTheFaults(t *testing.T) {
	scenario(t, "all faults", func(w *world) {
		w.startAll()
		s := &stock{world: w}
		s.churn(w.leader(), 100, 0)

		var client sync.WaitGroup
		ctx, stop := context.WithCancel(w.t.Context())
		defer stop()
		w.spawn(&client, func() {
			for ; ctx.Err() == nil; w.sleep(w.upTo(time.Second)) {
				s.churn(w.random.IntN(len(w.peers)), 10, 0.9)
			}
		})
		w.causeFaults()
		stop()
		w.block(client.Wait)
		w.sleep(3 * time.Second)
		s.expectEverywhere()
	})
}
