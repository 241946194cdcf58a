package server_test

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/internal/server"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/testbed"
)

// A robot works the jobs of one schedule, on a durable server with a fake clock.
type robot struct {
	t      *testing.T
	dir    disk.Dir
	rules  rules.Set
	now    atomic.Int64
	server *server.Server
	client *testbed.Client
	stop   func()
}

func newRobot(t *testing.T, times, now string) *robot {
	t.Helper()
	r := &robot{t: t, dir: disk.Dir(t.TempDir()), stop: func() {}}
	r.setTimes(times)
	r.restartAt(now)
	return r
}

func (r *robot) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// setTimes takes a zone and an expression, for the next start or reload.
func (r *robot) setTimes(times string) {
	one := schedule.Schedule{Name: "tick", Tube: "default", Priority: 7, TTR: 9, Body: []byte("tick")}
	r.check(one.Times.UnmarshalText([]byte(times)))
	r.rules = rules.Set{Schedules: []schedule.Schedule{one}}
}

func (r *robot) setClock(now string) {
	at, err := time.Parse("2006-01-02 15:04Z07", now)
	r.check(err)
	r.now.Store(at.UnixNano())
}

func (r *robot) restartAt(now string) {
	r.stop()
	r.setClock(now)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	srv, err := server.New(r.t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: 100, Log: zerolog.Nop(), Rules: r.rules,
		Journal: journal.Config{Dir: r.dir, SegmentSize: 4096, SyncInterval: journal.SyncNever},
		Now:     func() time.Time { return time.Unix(0, r.now.Load()) },
	})
	r.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- srv.Serve(ctx) }()
	r.stop = sync.OnceFunc(func() { cancel(); r.check(<-served) })
	r.t.Cleanup(r.stop)
	r.server, r.client = srv, testbed.Dial(r.t, l.Addr().String())
}

// settle sees a whole pass through: the first reply may be from one that was under way.
func (r *robot) settle() {
	for range 2 {
		r.client.Expect("use default", "USING default")
	}
}

// expectRunsAt moves the clock, and deletes all the jobs that come.
func (r *robot) expectRunsAt(now string, want int) {
	r.t.Helper()
	r.setClock(now)
	for got := 0; got <= want; got++ {
		r.settle()
		line, _ := r.client.Do("reserve-with-timeout 0")
		if (line == "TIMED_OUT") != (got == want) {
			r.t.Fatalf("at %s, want %d runs; after %d came %q", now, want, got, line)
		}
		if got < want {
			r.client.Expect("delete "+strings.Fields(line)[1], "DELETED")
		}
	}
}

func (r *robot) expectListed(want ...string) {
	r.t.Helper()
	r.settle()
	_, list := r.client.Do("list-schedules")
	for _, text := range want {
		if !strings.Contains(list, text) {
			r.t.Errorf("no %q in\n%s", text, list)
		}
	}
}

func TestAScheduleSkipsRunsWhileItsJobIsUnfinished(t *testing.T) {
	r := newRobot(t, "Europe/Moscow */15 * * * *", "2027-01-01 10:00+03")
	r.expectRunsAt("2027-01-01 10:14+03", 0)
	r.setClock("2027-01-01 10:15+03")
	r.expectListed("total-puts: 1", "2027-01-01T10:30:00+03:00")
	if job := r.client.Stats("stats-job 1"); job["pri"] != "7" || job["ttr"] != "9" {
		t.Errorf("the job is %v", job)
	}
	r.restartAt("2027-01-01 10:30+03")
	r.expectListed("last-job: 1\n", "total-puts: 0", "total-skips: 1")
	r.expectRunsAt("2027-01-01 10:44+03", 1)
	r.expectRunsAt("2027-01-01 10:45+03", 1)
}

func TestDowntimeIsMadeUpForByOneRun(t *testing.T) {
	for _, times := range []string{"UTC @hourly", "UTC @every 1h"} {
		r := newRobot(t, times, "2027-01-01 10:00Z")
		r.restartAt("2027-01-01 10:59Z")
		r.expectRunsAt("2027-01-01 10:59Z", 0)
		r.restartAt("2027-01-01 11:10Z")
		r.expectRunsAt("2027-01-01 11:10Z", 1)
		r.expectRunsAt("2027-01-01 12:00Z", 1)
		r.restartAt("2027-06-01 08:00Z")
		r.expectRunsAt("2027-06-01 08:00Z", 1)
		r.restartAt("2027-06-01 08:00Z")
		r.expectRunsAt("2027-06-01 08:59Z", 0)
		r.expectRunsAt("2027-06-01 09:00Z", 1)
	}
}

func TestAClockThatIsSetBackRepeatsNoRun(t *testing.T) {
	r := newRobot(t, "UTC @hourly", "2027-01-01 10:30Z")
	r.expectRunsAt("2027-01-01 11:00Z", 1)
	r.restartAt("2027-01-01 09:30Z")
	r.expectRunsAt("2027-01-01 11:00Z", 0)
	r.expectRunsAt("2027-01-01 12:00Z", 1)
}

func TestANightOfChangingClocksHasOneRun(t *testing.T) {
	r := newRobot(t, "Europe/Berlin 30 2 * * *", "2027-03-28 01:00+01")
	r.expectRunsAt("2027-03-28 01:59+01", 0)
	r.expectRunsAt("2027-03-28 03:00+02", 1)
	r.restartAt("2027-03-28 03:10+02")
	r.expectRunsAt("2027-03-28 03:30+02", 0)

	r = newRobot(t, "Europe/Berlin 30 2 * * *", "2027-10-31 01:00+02")
	r.expectRunsAt("2027-10-31 02:30+02", 1)
	r.restartAt("2027-10-31 02:10+01")
	r.expectRunsAt("2027-10-31 02:30+01", 0)
	r.expectRunsAt("2027-11-01 02:30+01", 1)
}

func TestNewTimesDoNotReachIntoThePast(t *testing.T) {
	r := newRobot(t, "UTC 0 3 * * *", "2027-01-01 00:00Z")
	r.expectRunsAt("2027-01-01 03:00Z", 1)
	r.expectRunsAt("2027-01-01 15:00Z", 0)
	r.setTimes("UTC 0 4 * * *")
	if err := r.server.SetRules(r.rules); err != nil {
		t.Fatal(err)
	}
	r.expectRunsAt("2027-01-01 15:00Z", 0)
	r.expectListed("2027-01-02T04:00:00Z")

	r.setTimes("UTC 0 16 * * *")
	r.restartAt("2027-01-01 17:00Z")
	r.expectRunsAt("2027-01-01 17:00Z", 0)
	r.expectRunsAt("2027-01-02 16:00Z", 1)
}

func TestADrainingServerPutsOffItsRuns(t *testing.T) {
	r := newRobot(t, "UTC @hourly", "2027-01-01 10:30Z")
	r.server.Drain(true)
	r.settle()
	r.expectRunsAt("2027-01-01 13:00Z", 0)
	r.server.Drain(false)
	r.settle()
	r.expectRunsAt("2027-01-01 13:01Z", 1)
}
