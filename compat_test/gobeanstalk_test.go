package compat_test

import (
	"bytes"
	"errors"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/test/testbed"
)

// A goClient is a go-beanstalk connection, with checks that take the results of
// its calls whole.
type goClient struct {
	*beanstalk.Conn
	t *testing.T
}

func dialGoClient(t *testing.T, s service) goClient {
	t.Helper()
	socket := testbed.Dial(t, s.addr)
	c := goClient{beanstalk.NewConn(socket), t}
	c.ok(socket.SetDeadline(time.Now().Add(testbed.Patience)))
	return c
}

func (c goClient) ok(err error) {
	c.t.Helper()
	c.fails(err, nil)
}

func (c goClient) fails(err, want error) {
	c.t.Helper()
	if !errors.Is(err, want) {
		c.t.Fatalf("got the error %v, want %v", err, want)
	}
}

func (c goClient) put(tube, body string, priority uint32) uint64 {
	c.t.Helper()
	id, err := beanstalk.NewTube(c.Conn, tube).Put([]byte(body), priority, 0, time.Hour)
	c.ok(err)
	return id
}

// job returns a job as "ID BODY".
func (c goClient) job(id uint64, body []byte, err error) string {
	c.t.Helper()
	c.ok(err)
	return strconv.FormatUint(id, 10) + " " + string(body)
}

func (c goClient) stats(values map[string]string, err error) map[string]string {
	c.t.Helper()
	c.ok(err)
	return values
}

func noJob(_ uint64, _ []byte, err error) error { return err }

func errorOf[T any](_ T, err error) error { return err }

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func TestGoBeanstalkLifeOfAJob(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := dialGoClient(t, s)
	id := c.put("default", "hello", 10)
	expectEqual(t, c.job(c.PeekReady()), "1 hello")
	expectEqual(t, c.job(c.Reserve(0)), "1 hello")
	c.ok(c.Touch(id))
	c.ok(c.Release(id, 20, time.Hour))
	expectEqual(t, c.job(c.PeekDelayed()), "1 hello")
	c.ok(c.KickJob(id))

	body, err := c.ReserveJob(id)
	expectEqual(t, c.job(id, body, err), "1 hello")
	c.ok(c.Bury(id, 30))
	expectEqual(t, c.job(c.PeekBuried()), "1 hello")
	kicked, err := c.Kick(10)
	c.ok(err)
	expectEqual(t, kicked, 1)

	body, err = c.Peek(id)
	expectEqual(t, c.job(id, body, err), "1 hello")
	stats := c.stats(c.StatsJob(id))
	expectEqual(t, len(stats), 14)
	expectValues(t, stats, map[string]string{
		"id": "1", "tube": "default", "state": "ready", "pri": "30", "ttr": "3600",
		"reserves": "2", "releases": "1", "buries": "1", "kicks": "2", "timeouts": "0",
	})
	c.ok(c.Delete(id))
	expectValues(t, c.stats(c.Stats()), map[string]string{"total-jobs": "1", "cmd-delete": "1", "max-job-size": "65535"})
	s.expectEmpty(t)
}

func TestGoBeanstalkTubes(t *testing.T) {
	t.Parallel()
	c := dialGoClient(t, serve(t))
	c.put("emails", "last", 9)
	c.put("images", "first", 1)
	c.put("emails", "second", 1)
	tubes, err := c.ListTubes()
	c.ok(err)
	expectEqual(t, tubes, []string{"default", "emails", "images"})

	both, emails := beanstalk.NewTubeSet(c.Conn, "emails", "images"), beanstalk.NewTube(c.Conn, "emails")
	expectEqual(t, c.job(both.Reserve(0)), "2 first")
	expectEqual(t, c.job(both.Reserve(0)), "3 second")
	c.ok(emails.Pause(time.Hour))
	c.fails(noJob(both.Reserve(0)), beanstalk.ErrTimeout)
	stats := c.stats(emails.Stats())
	expectEqual(t, len(stats), 14)
	expectValues(t, stats, map[string]string{"name": "emails", "pause": "3600", "current-jobs-ready": "1", "current-jobs-reserved": "1"})
	c.ok(emails.Pause(0))
	expectEqual(t, c.job(both.Reserve(0)), "1 last")
}

func TestGoBeanstalkErrors(t *testing.T) {
	t.Parallel()
	s := serve(t, "-z", "1024")
	c := dialGoClient(t, s)
	for _, err := range []error{
		c.Delete(1), c.Release(1, 0, 0), c.Bury(1, 0), c.Touch(1), c.KickJob(1),
		errorOf(c.Peek(1)), errorOf(c.ReserveJob(1)), errorOf(c.StatsJob(1)),
		noJob(c.PeekReady()), noJob(c.PeekDelayed()), noJob(c.PeekBuried()),
		errorOf(beanstalk.NewTube(c.Conn, "absent").Stats()), beanstalk.NewTube(c.Conn, "absent").Pause(time.Second),
	} {
		c.fails(err, beanstalk.ErrNotFound)
	}
	c.fails(errorOf(c.Put(nil, 0, 1<<32*time.Second, time.Hour)), beanstalk.ErrBadFormat)
	c.fails(errorOf(c.Put(make([]byte, 1025), 0, 0, time.Hour)), beanstalk.ErrJobTooBig)

	largest := bytes.Repeat([]byte("\x00\xff\r\n"), 256)
	id, err := c.Put(largest, 0, 0, time.Hour)
	c.ok(err)
	_, body, err := c.Reserve(0)
	c.ok(err)
	expectEqual(t, body, largest)

	other := dialGoClient(t, s)
	other.fails(other.Delete(id), beanstalk.ErrNotFound)
	c.ok(c.Close())
	expectEqual(t, other.job(other.Reserve(testbed.Patience)), other.job(id, largest, nil))
}

func TestGoBeanstalkDeadlineSoon(t *testing.T) {
	t.Parallel()
	c := dialGoClient(t, serve(t))
	c.ok(errorOf(c.Put([]byte("slow"), 0, 0, 2*time.Second)))
	expectEqual(t, c.job(c.Reserve(0)), "1 slow")
	c.fails(noJob(c.Reserve(testbed.Patience)), beanstalk.ErrDeadline)
}

// Goroutines that share a connection pipeline their commands.
func TestGoBeanstalkSharedConnection(t *testing.T) {
	t.Parallel()
	c := dialGoClient(t, serve(t))
	var bodies [200]string
	var ids [len(bodies)]uint64
	var errs [len(bodies)]error
	var producers sync.WaitGroup
	for i := range bodies {
		bodies[i] = "job " + strconv.Itoa(i)
		producers.Go(func() { ids[i], errs[i] = c.Put([]byte(bodies[i]), 0, 0, time.Hour) })
	}
	producers.Wait()
	c.ok(errors.Join(errs[:]...))
	for i, id := range ids {
		body, err := c.Peek(id)
		c.ok(err)
		expectEqual(t, string(body), bodies[i])
	}
}
