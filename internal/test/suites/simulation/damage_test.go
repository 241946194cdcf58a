package simulation_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/beanstalkd/go-beanstalk"
)

// damageFile changes a byte in one of a node's files of bodies, or removes the file.
func (w *world) damageFile(n *node) (damaged bool) {
	names := n.bodyFiles()
	if len(names) == 0 {
		return false
	}
	name := names[w.random.IntN(len(names))]
	if w.random.IntN(4) == 0 {
		return n.dir.Remove(name) == nil
	}
	f, err := n.dir.Open(name)
	if err != nil {
		w.t.Fatal(err)
	}
	defer f.Close()
	size, _ := f.Size()
	if size == 0 {
		return false
	}
	var b [1]byte
	at := w.random.Int64N(size)
	_, readErr := f.ReadAt(b[:], at)
	_, writeErr := f.WriteAt([]byte{b[0] + 1}, at)
	if err := errors.Join(readErr, writeErr); err != nil {
		w.t.Fatal(err)
	}
	return true
}

// One node's disk keeps damaging bodies while all the other faults happen. No client may notice.
func TestOneNodesDamagedBodiesAreNeverSeen(t *testing.T) {
	for seed := range max(1, *seeds-2) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			simulateWith(t, seed, func(w *world) []porcupine.Operation {
				w.startAll()
				victim := w.random.IntN(len(w.peers))
				backlog := w.putBacklog(victim, 100)

				clients := w.newCrowd()
				defer clients.cancel()
				for range 3 {
					clients.add((*connection).work, recordedTubes...)
				}
				damaged := 0
				clients.spawn(func() {
					for ; clients.ctx.Err() == nil; w.sleep(w.upTo(time.Second)) {
						if n := w.nodes()[victim]; n != nil && w.damageFile(n) {
							damaged++
						}
					}
				})
				w.causeFaults()
				clients.stop()
				ops := w.finish()
				if w.expectBacklog(victim, backlog); damaged < 10 {
					w.t.Errorf("only %d files were damaged", damaged)
				}
				return ops
			})
		})
	}
}

// loseBodies restarts a node without its files of bodies.
func (w *world) loseBodies(n *node) {
	dir := n.dir.Kill()
	for _, name := range n.bodyFiles() {
		if err := dir.Remove(name); err != nil {
			w.t.Fatal(err)
		}
	}
	w.start(n.Peer, dir)
}

func TestAWorkerWaitsWhileTheOnlyCopyIsOutOfReach(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		jobs := w.putBacklog(0, 100)[:10] // a snapshot covers these
		w.sleep(5 * time.Second)
		all := w.nodes()
		for i := range all {
			w.kill(i)
		}
		for _, n := range all[1:] {
			w.loseBodies(n)
		}
		w.await("a majority", func() bool { return w.ready(1) })

		impatient := w.connect(1, "backlog")
		defer impatient.Close()
		if _, _, err := impatient.Standard.Reserve(0); !errors.Is(err, beanstalk.ErrTimeout) {
			w.t.Errorf("a reserve with a timeout got %v", err)
		}

		var worker sync.WaitGroup
		served := false
		w.spawn(&worker, func() {
			c := w.connect(1, "backlog")
			defer c.Close()
			id, body, err := c.Standard.Reserve(time.Minute)
			if served = true; (job{id, string(body)}) != jobs[0] {
				w.t.Errorf("the worker got job %d with %q (%v)", id, body, err)
			}
			if stats, err := c.Standard.StatsJob(id); stats["reserves"] != "1" {
				w.t.Errorf("the job has %v (%v)", stats, err)
			}
		})
		if w.sleep(10 * time.Second); served {
			w.t.Error("the worker got an answer before the body could be had")
		}
		w.start(all[0].Peer, all[0].dir.Kill())
		w.block(worker.Wait)
		for _, n := range w.nodes() {
			w.await("node "+n.Name+" to store the bodies again", func() bool { return n.lacks(jobs) == 0 })
		}
		w.expectBacklog(1, jobs)
	})
}

func TestAllNodesBuryAJobWhoseBodyNoneHas(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		jobs := w.putBacklog(0, 100)
		w.sleep(5 * time.Second)
		all := w.nodes()
		for i := range all {
			w.kill(i)
		}
		for _, n := range all {
			w.loseBodies(n)
		}
		w.settle()
		last := w.putBacklog(0, 1)[0]
		c := w.connect(1, "backlog")
		defer c.Close()
		served := 0
		for got := (job{}); got != last; served++ {
			id, body, err := c.Standard.Reserve(time.Minute)
			if got = (job{id, string(body)}); got != last && !slices.Contains(jobs, got) {
				w.t.Fatalf("the worker got %v (%v)", got, err)
			}
		}
		stats, err := c.Standard.Stats()
		if want := len(jobs) + 1 - served; want == 0 || stats["current-jobs-buried"] != fmt.Sprint(want) {
			w.t.Errorf("%d jobs were served, and %s buried (%v)", served, stats["current-jobs-buried"], err)
		}
	})
}
