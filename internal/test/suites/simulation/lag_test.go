package simulation_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"
)

// Each of these keeps a follower from serving, although it hears the leader's heartbeats.
var handicaps = []struct {
	name  string
	cause func(w *world, follower int)
	// These are how soon the follower must give up, in a busy cluster and an idle one.
	busy, idle time.Duration
}{
	{"slow disk", func(w *world, i int) { w.setSyncTime(8*time.Second, i) }, 7 * time.Second, 7 * time.Second},
	{"stalled disk", func(w *world, i int) { w.setSyncTime(forever, i) }, 7 * time.Second, 7 * time.Second},
	{"entries come late", func(w *world, i int) { w.delayBulk(w.leader(), i, 20*time.Second) }, 7 * time.Second, 7 * time.Second},
	{"commands are lost", func(w *world, i int) { w.delayBulk(i, w.leader(), forever) }, 15 * time.Second, 32 * time.Second},
	// The leader gives it up after 5 s. If it misses that entry, it lags 5 s later.
	{"nobody hears it", func(w *world, i int) {
		for _, to := range w.peers {
			w.network.cut[[2]string{w.peers[i].Address, to.Address}] = true
		}
	}, 12 * time.Second, 12 * time.Second},
}

func (w *world) delayBulk(from, to int, d time.Duration) {
	w.network.bulkDelay[[2]string{w.peers[from].Address, w.peers[to].Address}] = d
}

func TestALaggingFollowerSendsItsClientsAway(t *testing.T) {
	for _, h := range handicaps {
		scenario(t, h.name, func(w *world) {
			w.startAll()
			follower, limit := w.allBut(w.leader())[0], h.idle
			if len(w.peers) == 3 {
				limit = h.busy
				defer w.keepBusy(w.allBut(follower)...)()
			}
			c := w.connect(follower, "one")
			defer c.Close()
			h.cause(w, follower)
			w.expectToGiveUp(c, limit, follower)

			// It does not flap, and leaves no new client waiting either.
			for end := time.Now().Add(20 * time.Second); time.Now().Before(end); w.sleep(time.Second) {
				if w.ready(follower) || w.connect(follower, "one") != nil {
					w.t.Fatal("the follower is ready, or serves a client")
				}
			}
			clear(w.syncTime)
			clear(w.network.bulkDelay)
			clear(w.network.cut)
			w.settle()
			w.keepBusy(follower)()
		})
	}
}

func TestNoClientWaitsWithoutEndWhenAllDisksStall(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAll()
		c := w.dial(0)
		defer c.Close()
		w.setSyncTime(forever, w.allBut()...)
		began := time.Now()
		fmt.Fprint(c, "put 0 0 60 1\r\nx\r\n")
		_ = c.SetReadDeadline(began.Add(125 * time.Second))
		if _, err := c.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || w.ready(0) {
			w.t.Errorf("after %v, the client got %v, and the node is ready: %t", time.Since(began), err, w.ready(0))
		}
		clear(w.syncTime)
		w.settle()
	})
}

// expectToGiveUp sends a command. The node must close the client in time, and not be ready.
func (w *world) expectToGiveUp(c *connection, limit time.Duration, peer int) {
	began := time.Now()
	served := c.do(put, job{body: "x"})
	if took := time.Since(began); served || took > limit || w.ready(peer) {
		w.t.Fatalf("after %v, the client has a reply: %t, and the node is ready: %t", took, served, w.ready(peer))
	}
}
