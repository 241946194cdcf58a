package cluster_test

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/test/testbed"
)

var backlogMB = flag.Int("backlog", 0, "the size of TestABacklogOnDisk in MB, at which it also checks memory and waits; the goal is 2000")

const (
	backlogJob    = 4000                   // bytes
	backlogWindow = 100                    // commands that a client sends ahead
	backlogMemory = 256                    // MiB
	mostResident  = backlogMemory*5/4 + 50 // as docs/limits.md promises
	longestWait   = 1500 * time.Millisecond
)

// A backlog is many jobs, each with a body that follows from its number.
type backlog struct {
	t   *testing.T
	ids []string // by number
}

func backlogBody(number int) string {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(number))
	body := make([]byte, backlogJob)
	_, _ = rand.NewChaCha8(seed).Read(body) // it never fails
	return string(body)
}

// pipeline sends a command for each of some numbers, a window at a time on each client, and passes on the replies.
func pipeline(clients []*testbed.Client, from, to int, command func(number int) string, reply func(number int, line, body string)) {
	for from < to {
		end := min(to, from+backlogWindow*len(clients))
		windows := make([]strings.Builder, len(clients))
		for number := from; number < end; number++ {
			windows[number%len(clients)].WriteString(command(number) + "\r\n")
		}
		for i, c := range clients {
			c.Send(windows[i].String())
		}
		for ; from < end; from++ {
			line, body := clients[from%len(clients)].Reply()
			reply(from, line, body)
		}
	}
}

func (b *backlog) grow(c *testbed.Client, jobs int) {
	put := func(number int) string { return testbed.PutCommand(0, 0, 600, backlogBody(number)) }
	pipeline([]*testbed.Client{c}, len(b.ids), len(b.ids)+jobs, put, func(number int, line, _ string) {
		id, ok := strings.CutPrefix(line, "INSERTED ")
		if !ok {
			b.t.Fatalf("put number %d got %q", number, line)
		}
		b.ids = append(b.ids, id)
	})
}

// expect requires that a node has these jobs in the default tube, and no others.
func (b *backlog) expect(n *testbed.Node) {
	b.t.Helper()
	clients := make([]*testbed.Client, 64) // each has one body read at a time
	for i := range clients {
		clients[i] = n.Dial()
	}
	expectStat(b.t, clients[0], "stats-tube default", "current-jobs-ready", strconv.Itoa(len(b.ids)))
	pipeline(clients, 0, len(b.ids), func(number int) string { return "peek " + b.ids[number] }, func(number int, line, body string) {
		if body != backlogBody(number) {
			b.t.Fatalf("on node %s, peek %s got %q and %.40q", n.Name, b.ids[number], line, body)
		}
	})
}

// keepWorking puts, reserves and deletes jobs on a node, in a tube of their own, until
// stop is called. That returns the longest wait for a reply.
func keepWorking(t *testing.T, n *testbed.Node) (stop func() time.Duration) {
	conn, name := beanstalk.NewConn(n.Dial().Conn), "steady-"+n.Name
	tube, watched := beanstalk.NewTube(conn, name), beanstalk.NewTubeSet(conn, name)
	var id uint64
	var body []byte
	steps := [...]func(want string) error{
		func(want string) (err error) { _, err = tube.Put([]byte(want), 0, 0, time.Hour); return err },
		func(want string) (err error) {
			if id, body, err = watched.Reserve(0); err == nil && string(body) != want {
				err = fmt.Errorf("job %d has another body", id)
			}
			return err
		},
		func(string) error { return conn.Delete(id) },
	}
	ctx, cancel := context.WithCancel(t.Context())
	var longest time.Duration
	var working sync.WaitGroup
	working.Go(func() {
		for number := 0; ctx.Err() == nil; number++ {
			for _, step := range steps {
				began := time.Now()
				if err := step(backlogBody(number)); err != nil {
					t.Errorf("a client of node %s: %v", n.Name, err)
					return
				}
				if longest = max(longest, time.Since(began)); *backlogMB > 0 && time.Since(began) > longestWait {
					t.Logf("a client of node %s waited %v from %s", n.Name, time.Since(began), began.Format(time.TimeOnly))
				}
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	stop = func() time.Duration {
		cancel()
		working.Wait()
		return longest
	}
	t.Cleanup(func() { _ = conn.Close(); stop() })
	return stop
}

// awaitCatchUp has the patience for a backlog of any size.
func (b *backlog) awaitCatchUp(n *testbed.Node) {
	b.t.Helper()
	began := time.Now()
	for patience := testbed.Patience + time.Duration(len(b.ids))*time.Millisecond; !n.Serves(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > patience {
			b.t.Fatalf("node %s does not catch up", n.Name)
		}
	}
	awaitVote(b.t, n)
	b.t.Logf("node %s caught up in %v", n.Name, time.Since(began).Round(100*time.Millisecond))
}

func TestABacklogOnDisk(t *testing.T) {
	t.Parallel()
	jobs, flags := *backlogMB*1_000_000/backlogJob, []string{"--max-memory", fmt.Sprint(backlogMemory, "MiB")}
	if jobs == 0 {
		jobs, flags = 1000, []string{"--body-cache", "64KiB", "-s", "262144"}
	}
	leader := testbed.StartCluster(t, 3, flags...).Nodes[0].Leader()
	stays, replaced := leader.Others()[0], leader.Others()[1]
	var peak float64
	var waited time.Duration
	notePeak := func(n *testbed.Node) {
		peak = max(peak, n.MiB("VmHWM"))
		t.Logf("node %s has taken %.0f MiB at most", n.Name, n.MiB("VmHWM"))
	}
	b, producer := &backlog{t: t}, stays.Dial()
	stopOnStays, stopOnReplaced := keepWorking(t, stays), keepWorking(t, replaced)

	// The leader misses a quarter of the jobs, and catches up while the last quarter is put.
	began := time.Now()
	b.grow(producer, jobs/2)
	notePeak(leader)
	leader.Kill()
	b.grow(producer, jobs/4)
	leader.Restart()
	b.grow(producer, jobs-len(b.ids))
	t.Logf("put %d jobs in %v; the old leader serves again: %t", jobs, time.Since(began).Round(time.Second), leader.Serves())
	b.awaitCatchUp(leader)
	stopOnLeader := keepWorking(t, leader)

	waited = stopOnReplaced()
	notePeak(replaced)
	replace(t, replaced, stays)
	b.awaitCatchUp(replaced)
	waited = max(waited, stopOnStays(), stopOnLeader())
	t.Logf("a client waited %v at most", waited.Round(time.Millisecond))

	for _, n := range []*testbed.Node{replaced, leader, stays} {
		b.expect(n)
		notePeak(n)
		if strings.Contains(n.Log(), "a job's body") {
			t.Errorf("node %s lacked a body after it had caught up", n.Name)
		}
	}
	if *backlogMB > 0 && (peak > mostResident || waited > longestWait) {
		t.Errorf("the goals are %d MiB and %v", mostResident, longestWait)
	}
}
