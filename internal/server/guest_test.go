package server

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/config/access"
	"beanpole/internal/engine"
)

// A heldCluster confirms every read at once, and commits only when it is told to.
type heldCluster struct {
	*passRig
	proposed []cluster.Entry
	index    uint64
}

func (c *heldCluster) ConfirmRead(done func(int64)) { done(0) }

func (c *heldCluster) Propose(data []byte) {
	c.index++
	c.proposed = append(c.proposed, cluster.Entry{Index: c.index, Data: data})
}

// newStartingCluster returns one whose node knows no leader yet.
func newStartingCluster(t *testing.T) *heldCluster {
	c := new(heldCluster)
	s, err := New(t.Context(), Config{MaxJobSize: 1 << 16, Cluster: c, Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	c.passRig = newPassRig(t, s)
	return c
}

func (c *heldCluster) lead(others ...cluster.NodeLevel) {
	c.server.Machine().Observe(cluster.Status{
		ID: 1, Name: "a", Leader: 1, Term: 1, Present: []uint64{1}, Room: cluster.Room{Capacity: 1 << 40},
		Levels: append([]cluster.NodeLevel{{Name: "a", Level: int(engine.LatestLevel)}}, others...),
	})
}

// newHeldCluster returns one whose only node leads, at the latest level.
func newHeldCluster(t *testing.T) *heldCluster {
	c := newStartingCluster(t)
	c.lead()
	c.commitUntil(c.server.replica.MayAnswer)
	return c
}

// commitUntil asks after every pass, so it misses no state that lasts for one.
func (c *heldCluster) commitUntil(done func() bool) {
	c.t.Helper()
	for rounds := 0; !done(); rounds++ {
		if rounds == 1000 {
			c.t.Fatal("the node makes no progress")
		}
		c.pass()
		entries, applied := c.proposed, make(chan error, 1)
		c.proposed = nil
		go func() { applied <- c.server.Machine().Apply(entries) }()
		for len(applied) == 0 {
			c.server.transport.Deliver()
			runtime.Gosched()
		}
		if err := <-applied; err != nil {
			c.t.Fatal(err)
		}
	}
}

// Its Connect is still on its way when it closes, so the log gives it another session.
func TestAGuestThatBreaksOffASearchLeavesNothingBehind(t *testing.T) {
	const jobs = 400
	c := newHeldCluster(t)
	s := c.server
	producer := c.send(bytes.Repeat([]byte("put 0 0 60 60000\r\n"+strings.Repeat("x", 60000)+"\r\n"), jobs))
	c.commitUntil(func() bool { return strings.Count(producer.got.String(), "INSERTED") == jobs })

	guest, _ := acceptor{s}.Accept(new(recordingLink), access.Peer{Inside: true})
	guest.Receive([]byte("count-jobs default ready grep=absent\r\n"), false)
	c.commitUntil(func() bool { return s.engine.ReplyMemory() > 0 })
	guest.HangUp()
	guest.Broken()
	c.commitUntil(func() bool { return s.replica.Memory() == 0 })
	if left := s.engine.ReplyMemory(); left != 0 {
		t.Errorf("%d bytes are still charged", left)
	}
}
