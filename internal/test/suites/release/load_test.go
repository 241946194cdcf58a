//go:build unix

package release_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/test/testbed"
)

const (
	workTube = "app.work"
	// pace is a producer's rest between puts. It leaves the processors to the nodes.
	pace = 20 * time.Millisecond
	// One job in keepEvery is delayed past the end, and so must outlast the whole upgrade.
	keepEvery = 10
	// One job in retryEvery is released once, which brings the tube's backoff into play.
	retryEvery = 7
	longTime   = 1000 * time.Hour
)

// customers are the groups of the jobs. Nodes that disagreed on whether 42 and "42" are
// one group would hand out different jobs.
var customers = []string{`42`, `"42"`, `"acme"`}

// A load is a producer and a worker on each node, and all that they were told.
type load struct {
	nodes []*testbed.Node
	stop  func()

	mu       sync.Mutex
	sent     int
	bodies   map[uint64]string // of the jobs that a reply has shown to exist
	deleting map[uint64]bool   // a delete was sent, and may have run without a reply
	deletes  map[uint64]int    // how many were acknowledged
	replies  map[role]int      // to puts and deletes
}

// A role tells one client of a load from the others.
type role struct {
	node   string
	worker bool
}

// startLoad starts clients that come back whenever their node closes them.
func startLoad(t *testing.T, c *testbed.Cluster) *load {
	l := &load{
		nodes: c.Nodes, bodies: map[uint64]string{},
		deleting: map[uint64]bool{}, deletes: map[uint64]int{}, replies: map[role]int{},
	}
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for _, n := range c.Nodes {
		for _, r := range []role{{n.Name, false}, {n.Name, true}} {
			clients.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(pace) {
					if err := l.connect(ctx, n.Addr, r); !disconnected(err) && ctx.Err() == nil {
						t.Errorf("a client of node %s: %v", n.Name, err)
						return
					}
				}
			})
		}
	}
	l.stop = func() {
		cancel()
		clients.Wait()
	}
	t.Cleanup(l.stop)
	return l
}

// connect plays a role until the connection ends or a reply is wrong.
func (l *load) connect(ctx context.Context, address string, r role) error {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	step := l.produce
	if r.worker {
		step = l.work
	}
	for conn := beanstalk.NewConn(socket); ; {
		if err := step(conn); err != nil {
			return err
		}
		l.locked(func() { l.replies[r]++ })
	}
}

func disconnected(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (l *load) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// produce puts a job with a body that no other has.
func (l *load) produce(conn *beanstalk.Conn) error {
	time.Sleep(pace)
	var number int
	l.locked(func() { l.sent++; number = l.sent })
	body, delay := fmt.Sprintf(`{"job":%d,"customer":%s}`, number, customers[number%len(customers)]), time.Duration(0)
	if number%keepEvery == 0 {
		delay = longTime
	}
	id, err := beanstalk.NewTube(conn, workTube).Put([]byte(body), 1, delay, longTime)
	if err != nil {
		return err
	}
	return l.identify(id, body)
}

// work takes jobs until it has deleted one.
func (l *load) work(conn *beanstalk.Conn) error {
	id, body, err := beanstalk.NewTubeSet(conn, workTube).Reserve(longTime)
	if err != nil {
		return err
	}
	if err := l.identify(id, string(body)); err != nil {
		return err
	}
	if id%retryEvery == 0 {
		stats, err := conn.StatsJob(id)
		if err != nil {
			return err
		}
		if stats["releases"] == "0" {
			if err := conn.Release(id, 1, 0); err != nil {
				return err
			}
			return l.work(conn)
		}
	}
	l.locked(func() { l.deleting[id] = true })
	if err := conn.Delete(id); err != nil {
		return err
	}
	l.locked(func() { l.deletes[id]++ })
	return nil
}

// identify records that the cluster has shown a body under an id.
func (l *load) identify(id uint64, body string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier, known := l.bodies[id]; known && earlier != body {
		return fmt.Errorf("job %d was %q, and is now %q", id, earlier, body)
	}
	l.bodies[id] = body
	return nil
}

// awaitProgress waits until every node has acknowledged some more puts and deletes.
func (l *load) awaitProgress(t *testing.T) {
	t.Helper()
	var before map[role]int
	l.locked(func() { before = maps.Clone(l.replies) })
	for _, n := range l.nodes {
		for _, r := range []role{{n.Name, false}, {n.Name, true}} {
			testbed.Eventually(t, fmt.Sprintf("the client %+v to get replies", r), func() (enough bool) {
				l.locked(func() { enough = l.replies[r] >= before[r]+10 })
				return enough
			})
		}
	}
}

// stopAndAudit requires every node to have the same jobs and counts: each job that
// was acknowledged and not deleted, once, and none that was deleted.
func (l *load) stopAndAudit(t *testing.T) {
	t.Helper()
	l.stop()
	first := l.nodes[0].Dial()
	awaitStat(t, first, "stats", "current-connections", "1")
	left := workLeft(t, first)
	for _, n := range l.nodes[1:] {
		client := n.Dial()
		if jobs := workLeft(t, client); !maps.Equal(jobs, left) {
			t.Errorf("the %d jobs of node %s are not the %d of node %s", len(jobs), n.Name, len(left), l.nodes[0].Name)
		}
		want, counts := first.Stats("stats"), map[string]string{}
		for _, key := range []string{"cmd-put", "cmd-reserve-with-timeout", "cmd-release", "cmd-delete", "cmd-use", "cmd-watch"} {
			counts[key] = want[key]
		}
		expectStats(t, client, "stats", counts)
	}

	for id, body := range left {
		check(t, l.identify(id, body))
	}
	ids := map[string]uint64{}
	for id, body := range l.bodies {
		_, there := left[id]
		switch {
		case !there && !l.deleting[id]:
			t.Errorf("job %d is lost", id)
		case l.deletes[id] > 1:
			t.Errorf("job %d was deleted twice", id)
		case there && l.deletes[id] > 0:
			t.Errorf("job %d was deleted, but is still there", id)
		case ids[body] != 0:
			t.Errorf("job %d is doubled as job %d", ids[body], id)
		}
		ids[body] = id
	}
	t.Logf("%d jobs were put, and %d are left", len(l.bodies), len(left))
}

// workLeft returns the bodies of the load's jobs, by id.
func workLeft(t *testing.T, c *testbed.Client) map[uint64]string {
	t.Helper()
	jobs := map[uint64]string{}
	for job := range c.ScanJobs() {
		id, err := strconv.ParseUint(job.ID, 10, 64)
		check(t, err)
		if job.Tube == workTube {
			_, jobs[id] = c.Do("peek " + job.ID)
		}
	}
	return jobs
}
