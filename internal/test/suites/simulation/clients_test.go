package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/access"
	"beanpole/internal/payload/filter"
	"beanpole/internal/server"
)

// A connection is a client's connection to a node, on one tube.
type connection struct {
	*world
	*client.Session
	tube string
	conn int

	held    []job
	lastPut job
	puts    int
	called  int64 // the last command that got a reply
}

// dial returns nil if the node is down.
func (w *world) dial(peer int) net.Conn {
	n := w.network.nodes[w.peers[peer].Address]
	if n == nil {
		return nil
	}
	var conn net.Conn
	var err error
	w.block(func() { conn, err = n.server.Dial(access.Peer{}) })
	if err != nil {
		return nil
	}
	return scheduledConn{conn, w.scheduler}
}

// connect returns nil if the node takes no clients.
func (w *world) connect(peer int, tube string) *connection {
	conn := w.dial(peer)
	if conn == nil {
		return nil
	}
	w.conns++
	c := &connection{world: w, Session: client.NewSession(conn), tube: tube, conn: w.conns, called: w.history.now()}
	if !c.answered(c.Use(tube)) || !c.answered(c.Watch([]string{tube})) {
		c.Close()
		return nil
	}
	return c
}

// answered tells a reply from the end of the connection. A node must give one of the two.
func (c *connection) answered(err error) bool {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Errorf("a client of %s was left waiting: %v", c.tube, err)
		return false
	}
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, server.ErrStopped} {
		if errors.Is(err, end) {
			return false
		}
	}
	return true
}

// runClient repeats a round on a connection, and goes to any node when that ends.
func (w *world) runClient(ctx context.Context, tube string, round func(*connection) bool) {
	think := func() { w.sleep(w.upTo(200 * time.Millisecond)) }
	for ; ctx.Err() == nil; think() {
		c := w.connect(w.random.IntN(len(w.peers)), tube)
		if c == nil {
			continue
		}
		for ctx.Err() == nil && round(c) {
			think()
		}
		c.Close()
		// The cluster may have disconnected it before its last reply had arrived.
		w.history.add(step{tube: tube, conn: c.conn, verb: disconnect}, c.called, never)
	}
}

// work is a round whose every step is recorded.
func (c *connection) work() bool {
	choice := c.random.IntN(10)
	if len(c.held) > 0 && choice < 6 {
		j := c.held[0]
		if c.held = c.held[1:]; choice == 0 {
			return c.do(release, j)
		}
		return c.do(remove, j)
	}
	c.puts++
	switch c.random.IntN(5) {
	case 0:
		return c.do(peekReady, job{})
	case 1, 2:
		return c.do(put, job{body: fmt.Sprintf(`{"a":"%d/%d","b":"%[2]d/%[1]d","c":1,"d":2}`, c.conn, c.puts) + strings.Repeat(" ", c.random.IntN(200))})
	}
	return c.do(reserve, job{})
}

func (c *connection) do(what verb, j job) bool {
	called := c.history.now()
	j, err := c.send(what, j)
	if errors.Is(err, errNoMatch) {
		what, err = flushOfNone, nil
	}
	s := step{c.tube, c.conn, what, j, !c.answered(err), c.tube == c.regrouped}
	c.record("%+v", s)
	if s.unsure {
		c.history.add(s, called, never)
		return false
	}
	if err != nil {
		c.t.Errorf("%+v: %v", s, err)
	}
	c.history.add(s, called, c.history.now())
	if c.called = called; what == reserve && j.id != 0 {
		c.held = append(c.held, j)
	} else if what == put {
		c.lastPut = j
	}
	return true
}

func (c *connection) send(what verb, j job) (_ job, err error) {
	const ttr = 24 * 60 * 60
	var body []byte
	switch what {
	case put:
		j.id, err = c.Put([]byte(j.body), 0, 0, ttr)
		return j, err
	case release:
		return j, c.Standard.Release(j.id, 0, 0)
	case remove:
		return j, c.Standard.Delete(j.id)
	case flush:
		return j, c.flushOne(j)
	case reserve:
		j.id, body, err = c.Standard.Reserve(time.Duration(c.puts%2) * time.Second)
	default:
		j.id, body, err = c.Standard.PeekReady()
	}
	if j.body = string(body); errors.Is(err, beanstalk.ErrTimeout) || errors.Is(err, beanstalk.ErrNotFound) {
		return job{}, nil
	}
	return j, err
}

// workUnrecorded is a round of what the model leaves out: timers, policies and sweeps.
// It is checked only by comparing the nodes' digests.
func (c *connection) workUnrecorded() bool {
	var last uint64
	if len(c.held) > 0 {
		last = c.held[0].id
	}
	var err error
	switch std := c.Standard; c.random.IntN(19) {
	case 0, 1, 2, 3:
		kind := c.random.IntN(12)
		body := fmt.Sprintf(`{"key":%d,"other":%d}%*s`, kind%3, kind%2, kind*80, "")
		_, err = c.Put([]byte(body), c.random.Uint32N(3), c.random.Uint32N(3), 1+c.random.Uint32N(3))
	case 4, 5, 6:
		last, _, err = std.Reserve(2 * time.Second)
		c.held = []job{{id: last}}
	case 7:
		err = std.Delete(last)
	case 8:
		err = std.Release(last, 1, time.Second)
	case 9:
		err = std.Bury(last, 2)
	case 10:
		_, err = std.Kick(2)
	case 11:
		_, err = c.Pause(c.tube, 1)
	case 12:
		_, err = c.ReturnAll(client.Selection{Tube: "failed"})
	case 13:
		_, err = c.Flush(client.Selection{Tube: c.tube, State: "delayed"})
	case 14:
		long, _ := filter.Parse("older-than=1 grep=" + strings.Repeat("x", 400))
		if _, err = c.Count(client.Selection{Tube: c.tube, Filter: long}); err == nil {
			_, err = c.Flush(client.Selection{Tube: c.tube, Filter: long})
		}
	case 15, 16:
		err = c.PauseGroup(c.tube, fmt.Sprint(c.random.IntN(3)), c.random.Uint32N(4))
	case 17, 18:
		err = c.takeFromAWorker()
	}
	return c.answered(err)
}

// takeFromAWorker releases the job of a worker of the tube, on any node, or disconnects it.
func (c *connection) takeFromAWorker() error {
	all, err := c.Connections(1000, 0)
	for _, other := range all {
		switch {
		case other.Using != c.tube || len(other.Jobs) == 0:
		case c.random.IntN(2) == 0:
			return c.ReleaseJob(other.Jobs[0])
		default:
			return c.Disconnect(other.ID)
		}
	}
	return err
}
