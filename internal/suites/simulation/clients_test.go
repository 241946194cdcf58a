package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/client"
	"beanpole/internal/server"
)

// A visit is one connection to a node, on one tube.
type visit struct {
	*world
	*client.Session
	tube string
	conn int

	held   []job
	puts   int
	called int64 // the last command that got a reply
}

// connect returns nil if the node takes no clients.
func (w *world) connect(peer int, tube string) *visit {
	n := w.network.up(w.peers[peer].Address)
	if n == nil {
		return nil
	}
	conn, err := n.server.Dial()
	if err != nil {
		return nil
	}
	v := &visit{world: w, Session: client.NewSession(conn), tube: tube, conn: int(w.conns.Add(1)), called: w.history.now()}
	if !v.answered(v.Use(tube)) || !v.answered(v.Watch([]string{tube})) {
		v.Close()
		return nil
	}
	return v
}

// answered tells a reply from the end of the connection. A node must give one of the two.
func (v *visit) answered(err error) bool {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		v.t.Errorf("a client of %s was left waiting: %v", v.tube, err)
		return false
	}
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, server.ErrStopped} {
		if errors.Is(err, end) {
			return false
		}
	}
	return true
}

// keepVisiting repeats a round on a connection, and goes to any node when that ends.
func (w *world) keepVisiting(ctx context.Context, random *rand.Rand, tube string, round func(*visit, *rand.Rand) bool) {
	think := func() { time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond)))) }
	for ; ctx.Err() == nil; think() {
		v := w.connect(random.IntN(len(w.peers)), tube)
		if v == nil {
			continue
		}
		for ctx.Err() == nil && round(v, random) {
			think()
		}
		v.Close()
		// The cluster may have given it up before its last reply had arrived.
		w.history.add(step{tube: tube, conn: v.conn, verb: disconnect}, v.called, never)
	}
}

// work is a round whose every step is recorded.
func (v *visit) work(random *rand.Rand) bool {
	choice := random.IntN(10)
	if len(v.held) > 0 && choice < 6 {
		j := v.held[0]
		if v.held = v.held[1:]; choice == 0 {
			return v.do(release, j)
		}
		return v.do(remove, j)
	}
	v.puts++
	switch random.IntN(5) {
	case 0:
		return v.do(peekReady, job{})
	case 1, 2:
		return v.do(put, job{body: fmt.Sprint(v.conn, "/", v.puts, strings.Repeat(".", random.IntN(200)))})
	}
	return v.do(reserve, job{})
}

func (v *visit) do(what verb, j job) bool {
	called := v.history.now()
	j, err := v.send(what, j)
	s := step{v.tube, v.conn, what, j, !v.answered(err)}
	if s.unsure {
		v.history.add(s, called, never)
		return false
	}
	if err != nil {
		v.t.Errorf("%+v: %v", s, err)
	}
	v.history.add(s, called, v.history.now())
	if v.called = called; what == reserve && j.id != 0 {
		v.held = append(v.held, j)
	}
	return true
}

func (v *visit) send(what verb, j job) (_ job, err error) {
	const ttr = 24 * 60 * 60
	var body []byte
	switch what {
	case put:
		j.id, err = v.Put([]byte(j.body), 0, 0, ttr)
		return j, err
	case release:
		return j, v.Standard.Release(j.id, 0, 0)
	case remove:
		return j, v.Standard.Delete(j.id)
	case reserve:
		j.id, body, err = v.Standard.Reserve(time.Duration(v.puts%2) * time.Second)
	default:
		j.id, body, err = v.Standard.PeekReady()
	}
	if j.body = string(body); errors.Is(err, beanstalk.ErrTimeout) || errors.Is(err, beanstalk.ErrNotFound) {
		return job{}, nil
	}
	return j, err
}

// stir is a round of what the model leaves out: timers, policies and sweeps. Only
// the copies' hashes judge it.
func (v *visit) stir(random *rand.Rand) bool {
	var last uint64
	if len(v.held) > 0 {
		last = v.held[0].id
	}
	var err error
	switch c := v.Standard; random.IntN(14) {
	case 0, 1, 2, 3:
		body := strings.Repeat("x", random.IntN(12)*80)
		_, err = v.Put([]byte(body), random.Uint32N(3), random.Uint32N(3), 1+random.Uint32N(3))
	case 4, 5, 6:
		last, _, err = c.Reserve(2 * time.Second)
		v.held = []job{{id: last}}
	case 7:
		err = c.Delete(last)
	case 8:
		err = c.Release(last, 1, time.Second)
	case 9:
		err = c.Bury(last, 2)
	case 10:
		_, err = c.Kick(2)
	case 11:
		err = v.Pause(v.tube, 1)
	case 12:
		_, err = v.ReturnAll("failed")
	case 13:
		_, err = v.Flush(v.tube, "delayed")
	}
	return v.answered(err)
}
