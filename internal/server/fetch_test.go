package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/rules"
	"beanpole/internal/server"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/internal/test/testbed"
	"beanpole/tube"
	"beanpole/wal"
)

// A slowServer holds no body in memory. Its clock is fake, and its reads can hang or fail.
type slowServer struct {
	t       *testing.T
	server  *server.Server
	address string
	dir     *crashfs.Dir
	other   *testbed.Client
	stop    func()

	elapsed atomic.Int64
	looks   atomic.Int64 // at the clock, which each pass takes
	reads   atomic.Int64 // that have begun
	failing atomic.Bool
	gate    sync.RWMutex // is locked while reads hang
	resume  func()
}

// newSlowServer puts a job for each body, with a time to run of 60 seconds.
func newSlowServer(t *testing.T, bodies ...string) *slowServer {
	t.Helper()
	return newCachingServer(t, 1, bodies...)
}

// newCachingServer is newSlowServer with a cache of so many bytes.
func newCachingServer(t *testing.T, cache int64, bodies ...string) *slowServer {
	t.Helper()
	s := &slowServer{t: t, dir: new(crashfs.Dir)}
	s.dir.Before = s.beforeDisk
	l, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.server, err = server.New(t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: 1 << 20, Log: zerolog.Nop(),
		Journal: journal.Config{Dir: s.dir, SegmentSize: 1 << 20, SyncInterval: journal.SyncNever, BodyCache: cache},
		Now:     func() time.Time { s.looks.Add(1); return time.Unix(1_800_000_000, s.elapsed.Load()) },
	})
	s.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.server.Serve(ctx) }()
	s.stop = sync.OnceFunc(func() { cancel(); s.check(<-served) })
	t.Cleanup(s.stop)
	s.address = l.Addr().String()
	s.other = s.dial()
	for _, body := range bodies {
		s.other.Put(0, 0, 60, body)
	}
	return s
}

func (s *slowServer) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *slowServer) beforeDisk(op crashfs.Op) error {
	if op.Method != "ReadAt" {
		return nil
	}
	s.reads.Add(1)
	s.gate.RLock()
	defer s.gate.RUnlock()
	if s.failing.Load() {
		return errors.New("input/output error")
	}
	return nil
}

func (s *slowServer) dial() *testbed.Client { return testbed.Dial(s.t, s.address) }

func (s *slowServer) hang() {
	s.gate.Lock()
	s.resume = sync.OnceFunc(s.gate.Unlock)
	s.t.Cleanup(s.resume)
}

// blocked returns a client that has sent something, which has begun a read.
func (s *slowServer) blocked(commands string) *testbed.Client {
	s.t.Helper()
	c, before := s.dial(), s.reads.Load()
	c.Send(commands)
	testbed.Eventually(s.t, "a read", func() bool { return s.reads.Load() > before })
	return c
}

// wait moves the clock, and sees a whole pass through.
func (s *slowServer) wait(span time.Duration) {
	s.elapsed.Add(int64(span))
	for range 2 {
		s.other.Expect("use default", "USING default")
	}
}

func (s *slowServer) expectJob(id int, facts ...string) {
	s.t.Helper()
	stats := s.other.Stats(fmt.Sprint("stats-job ", id))
	for _, fact := range facts {
		if key, want, _ := strings.Cut(fact, ": "); stats[key] != want {
			s.t.Errorf("job %d has %s: %s, want %s", id, key, stats[key], want)
		}
	}
}

// expectReplies takes each as its line, and any body after a space.
func expectReplies(t *testing.T, c *testbed.Client, replies ...string) {
	t.Helper()
	for _, want := range replies {
		if line, body := c.Reply(); strings.TrimSpace(line+" "+body) != want {
			t.Fatalf("got %q and %.80q, want %.80q", line, body, want)
		}
	}
}

func TestWhileAReadHangsOnlyItsClientWaits(t *testing.T) {
	one, two := strings.Repeat("1", 40_000), strings.Repeat("2", 40_000)
	s := newCachingServer(t, 64<<10, one, two)
	s.hang()
	worker := s.blocked("list-tube-used\r\nreserve\r\nuse later\r\npeek 2\r\ntouch 3\r\n")
	expectReplies(t, worker, "USING default")

	s.other.Put(5, 0, 60, "small")
	s.other.Expect("reserve-job 3", "RESERVED 3 5")
	s.other.Expect("delete 3", "DELETED")
	s.other.Expect("stats-tube later", "NOT_FOUND")
	s.wait(50 * time.Second)
	s.expectJob(1, "state: reserved", "timeouts: 0")

	s.resume()
	expectReplies(t, worker, "RESERVED 1 40000 "+one, "USING later", "FOUND 2 40000 "+two, "NOT_FOUND")
	s.wait(59 * time.Second)
	s.expectJob(1, "state: reserved", "reserves: 1", "timeouts: 0")
	s.wait(2 * time.Second)
	s.expectJob(1, "state: ready", "timeouts: 1")
}

func TestAReadMayTakeLongerThanTheTimeToRun(t *testing.T) {
	s := newSlowServer(t, "one")
	s.hang()
	worker := s.blocked("reserve\r\n")
	s.wait(100 * time.Second)
	s.resume()
	expectReplies(t, worker, "RESERVED 1 3 one")
	s.expectJob(1, "reserves: 1", "timeouts: 0")
}

func TestAReserveTimesOutWhileAReadHangs(t *testing.T) {
	s := newSlowServer(t, "one", "two")
	s.hang()
	patient := s.blocked("reserve-with-timeout 0\r\n")
	s.wait(time.Second)
	s.resume()
	expectReplies(t, patient, "RESERVED 1 3 one")

	s.hang()
	worker := s.blocked("reserve-with-timeout 10\r\nlist-tube-used\r\n")
	s.wait(11 * time.Second)
	expectReplies(t, worker, "TIMED_OUT", "USING default")
	s.expectJob(2, "state: ready", "reserves: 0")
	s.resume()
	worker.Send("reserve-with-timeout 0\r\n")
	expectReplies(t, worker, "RESERVED 2 3 two")
}

func TestAWorkerThatLeavesWhileAReadHangsCostsNoAttempt(t *testing.T) {
	s := newSlowServer(t, "one")
	s.hang()
	s.check(s.blocked("reserve\r\n").Close())
	testbed.Eventually(t, "the worker's end", func() bool {
		s.wait(time.Second)
		return s.other.Stats("stats")["current-connections"] == "1"
	})
	s.resume()
	s.expectJob(1, "state: ready", "reserves: 0")
}

func TestAServerStopsWhileReadsHang(t *testing.T) {
	s := newSlowServer(t, "one", "two")
	s.hang()
	worker := s.blocked("reserve\r\n")
	s.blocked("peek 2\r\n")
	s.stop()
	if rest, _ := io.ReadAll(worker); len(rest) > 0 {
		t.Errorf("the worker got %q", rest)
	}
}

func TestAHandoverDoesNotWaitForASearchThatReads(t *testing.T) {
	s := newSlowServer(t, "one")
	s.hang()
	searcher := s.blocked("count-jobs default class=Mail\r\nlist-tube-used\r\n")
	declined := errors.New("declined")
	if err := s.server.ExportState(io.Discard, nil, func([]int) error { return declined }); !errors.Is(err, declined) {
		t.Fatal(err)
	}
	expectReplies(t, searcher, "TIMED_OUT", "USING default")
}

func TestADamagedJobIsNeverServed(t *testing.T) {
	s := newSlowServer(t, "damaged", "intact")
	file, err := s.dir.Open(wal.SegmentName(1))
	s.check(err)
	_, err = file.WriteAt([]byte("D"), int64(strings.Index(string(s.dir.Files()[wal.SegmentName(1)]), "damaged")))
	s.check(errors.Join(err, file.Close()))

	c := s.dial()
	c.Send("reserve\r\npeek 1\r\npeek-buried\r\nreserve-job 1\r\n")
	expectReplies(t, c, "RESERVED 2 6 intact", "INTERNAL_ERROR", "INTERNAL_ERROR", "NOT_FOUND")
	s.expectJob(1, "state: buried", "reserves: 0")
	c.Expect("delete 1", "DELETED")
}

func TestAWaitingWorkerGetsAJobOnceItCanBeReadAgain(t *testing.T) {
	s := newSlowServer(t, "one")
	s.failing.Store(true)
	worker := s.blocked("reserve\r\n")
	testbed.Eventually(t, "the burial", func() bool { return s.other.Stats("stats-job 1")["state"] == "buried" })
	s.failing.Store(false)
	s.wait(11 * time.Second)
	expectReplies(t, worker, "RESERVED 1 3 one")
}

// Together, the bodies of these reserves would take all the memory for reads.
func TestReservesThatHaveEndedHoldNoBodies(t *testing.T) {
	const workers = 14
	s := newSlowServer(t)
	for range workers {
		s.other.Put(0, 0, 60, strings.Repeat("x", 1<<20))
	}
	s.other.Put(1, 0, 60, "last")
	s.hang()
	var clients []*testbed.Client
	for range workers {
		clients = append(clients, s.dial())
		clients[len(clients)-1].Send("reserve-with-timeout 0\r\n")
	}
	testbed.Eventually(t, "the reservations", func() bool { return s.other.Stats("stats")["current-jobs-reserved"] == fmt.Sprint(workers) })
	s.wait(6 * time.Second)
	for _, c := range clients {
		expectReplies(t, c, "TIMED_OUT")
	}
	s.resume()
	s.other.Expect("peek 15", "FOUND 15 4")
}

func TestAPutWaitsForTheKeysOfBodiesOnDisk(t *testing.T) {
	s := newSlowServer(t, "one", "two")
	s.hang()
	s.check(s.server.SetRules(rules.Set{Policies: []tube.Policy{{Match: "default", Unique: true}}}))
	producer := s.dial()
	producer.Send("list-tube-used\r\n" + testbed.PutCommand(0, 0, 60, "two") + "\r\nlist-tube-used\r\n")
	expectReplies(t, producer, "USING default")
	s.other.Expect("use elsewhere", "USING elsewhere")
	s.other.Expect(testbed.PutCommand(0, 0, 60, "two"), "INSERTED 3")
	s.resume()
	expectReplies(t, producer, "INSERTED 2", "USING default")
}

func TestTheLoopSleepsWhileARetryWaitsForTheReadsOfAFullDisk(t *testing.T) {
	s := newSlowServer(t)
	s.dir.SetLimit(8 << 20)
	put := testbed.PutCommand(0, 0, 60, strings.Repeat("x", 50_000))
	for range 200 {
		s.other.Do(put)
	}
	s.other.Expect(put, "OUT_OF_MEMORY")
	worker := s.dial()
	worker.Expect("reserve", "RESERVED 1 50000")

	s.hang()
	for id := 2; id <= 60; id++ {
		s.other.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
	worker.Send(testbed.PutCommand(0, 0, 60, strings.Repeat("x", 1<<20)) + "\r\n")
	testbed.Eventually(t, "the loop to sleep", func() bool {
		before := s.looks.Load()
		time.Sleep(50 * time.Millisecond)
		return s.looks.Load() == before
	})
	s.resume()
	if line, _ := worker.Reply(); !strings.HasPrefix(line, "INSERTED") {
		t.Errorf("the retry got %q", line)
	}
}

func TestWorkUntilEmptyOutlastsARegrouping(t *testing.T) {
	s := newSlowServer(t, `{"k":1}`, `{"k":2}`)
	s.hang()
	s.check(s.server.SetRules(rules.Set{Policies: []tube.Policy{{Match: "default", GroupBy: []string{"k"}}}}))
	worker := testbed.Spawn(t, exec.Command(testbed.Binary(t), "work", "default", "--until-empty", "--server", s.address, "--", "true"))
	testbed.Eventually(t, "the worker to wait", func() bool { return worker.Exited() || s.other.Stats("stats")["current-waiting"] == "1" })
	s.resume()
	if code, ready := worker.Wait(), s.other.Stats("stats")["current-jobs-ready"]; code != 0 || ready != "0" {
		t.Errorf("it exited with %d, and %s jobs are ready", code, ready)
	}
}
