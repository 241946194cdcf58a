//go:build unix

package faults_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/internal/test/testbed"
	"beanpole/protocol"
)

const (
	workTube = "work"
	// clientsEach is how many producers a node has, and how many workers.
	clientsEach = 2
	// pace is a producer's rest between puts. It leaves the processors to the nodes.
	pace = 25 * time.Millisecond
	// One job in keepEvery is delayed past the end, and so must outlast every later fault.
	keepEvery  = 20
	pastTheEnd = 1 << 20 // seconds
)

// A role is what a client does with a connection, until that fails.
type role func(*bench.Conn, *ledger) error

// startLoad gives every node producers and workers, who come back when they are closed.
func startLoad(t *testing.T, c *testbed.Cluster, book *ledger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	for _, n := range c.Nodes {
		for i := range 2 * clientsEach {
			clients.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(4 * pace) {
					if err := visit(ctx, n.Addr, book, []role{produce, work}[i%2]); !disconnected(err) && ctx.Err() == nil {
						t.Errorf("a client of node %s: %v", n.Name, err)
						return
					}
				}
			})
		}
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func visit(ctx context.Context, address string, book *ledger, play role) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return play(bench.NewConn(conn, 0), book)
}

// disconnected tells the one failure that a client must put up with from a wrong
// reply, and from none at all.
func disconnected(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return !failure.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// produce says use only once, so a job is lost to the workers if a node forgets it.
func produce(c *bench.Conn, book *ledger) error {
	if _, err := c.Do("use "+workTube, protocol.Using); err != nil {
		return err
	}
	for {
		body, delay := book.newJob(), 0
		if rand.IntN(keepEvery) == 0 {
			delay = pastTheEnd
		}
		answer, err := c.Do(testbed.PutCommand(1, delay, pastTheEnd, body), protocol.Inserted)
		if err != nil {
			return err
		}
		book.inserted(body, answer.Number)
		time.Sleep(pace)
	}
}

// work requires every delete to succeed: no ttr ends, so a job is its worker's
// for as long as the connection lasts.
func work(c *bench.Conn, book *ledger) error {
	if err := c.Exchange([]byte("watch "+workTube+"\r\nignore default\r\n"), 2, nil, protocol.Watching); err != nil {
		return err
	}
	for {
		asked := book.now()
		answer, err := c.Do("reserve", protocol.Reserved)
		if err != nil {
			return err
		}
		body, id := string(answer.Body), answer.Number
		book.reserved(body, id, asked)
		time.Sleep(pace / 4)
		book.deleting(body)
		if _, err := c.Do(fmt.Sprint("delete ", id), protocol.Deleted); err != nil {
			return err
		}
		book.deleted(body)
	}
}

// remains returns the bodies of the jobs that are left, by id, once the load's
// clients are gone. All nodes must have the same.
func remains(t *testing.T, c *testbed.Cluster) (first map[uint64]string) {
	t.Helper()
	for _, n := range c.Nodes {
		client := n.Dial()
		testbed.Eventually(t, "the other clients to go", func() bool { return client.Stats("stats")["current-connections"] == "1" })
		if jobs := readJobs(t, client); first == nil {
			first = jobs
		} else if !maps.Equal(jobs, first) {
			t.Errorf("the %d jobs of node %s are not the %d of node %s", len(jobs), n.Name, len(first), c.Nodes[0].Name)
		}
		_ = client.Close()
	}
	return first
}

func readJobs(t *testing.T, client *testbed.Client) map[uint64]string {
	t.Helper()
	jobs := map[uint64]string{}
	for job := range client.ScanJobs() {
		if job.Tube != workTube || job.State == "reserved" {
			t.Errorf("job %s is %s in the tube %s", job.ID, job.State, job.Tube)
		}
		_, jobs[parseID(t, job.ID)] = client.Do("peek " + job.ID)
	}
	return jobs
}

func parseID(t *testing.T, text string) uint64 {
	t.Helper()
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return id
}
