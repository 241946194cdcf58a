package upgrade_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/cli/bench"
	"beanpole/internal/test/testbed"
)

// outcomes notes what became of each job, by its id.
type outcomes struct {
	mu        sync.Mutex
	put, done map[uint64]string
}

func (l *outcomes) note(in map[uint64]string, id uint64, body []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, twice := in[id]; twice {
		return fmt.Errorf("job %d came twice", id)
	}
	in[id] = string(body)
	return nil
}

func (l *outcomes) produce(c *beanstalk.Conn, n int) error {
	body := fmt.Appendf(nil, "%p %d %s", c, n, strings.Repeat("x", []int{0, 300, 5000, 50_000}[n%4]))
	id, err := c.Put(body, uint32(n%3), 0, time.Minute)
	return errors.Join(err, l.note(l.put, id, body))
}

// work releases some jobs, buries and kicks others, and deletes the rest.
func (l *outcomes) work(c *beanstalk.Conn, n int) error {
	id, body, err := c.Reserve(time.Second)
	switch {
	case errors.Is(err, beanstalk.ErrTimeout):
		return nil
	case err != nil:
		return err
	case n%5 == 0:
		return errors.Join(c.Touch(id), c.Release(id, 1, 0))
	case n%7 == 0:
		return errors.Join(c.Bury(id, 1), c.KickJob(id))
	}
	return errors.Join(c.Delete(id), l.note(l.done, id, body))
}

func TestUpgradesUnderLoadLoseAndRepeatNothing(t *testing.T) {
	withAndWithoutLog(t, func(t *testing.T, flags []string) {
		const upgrades = 8
		site := "127.0.0.1:" + testbed.FreePort(t)
		s := start(t, append(flags, "--http", site)...)
		admin, jobs := s.Dial(), &outcomes{put: map[uint64]string{}, done: map[uint64]string{}}
		admin.Put(0, 3600, 60, "compaction has to carry this one along")

		var clients sync.WaitGroup
		var stop atomic.Bool
		var steps atomic.Int64
		defer func() { stop.Store(true); clients.Wait() }()
		run := func(step func(c *beanstalk.Conn, n int) error) {
			c := beanstalk.NewConn(s.Dial().Conn)
			clients.Go(func() {
				for n := 0; !stop.Load(); n++ {
					if err := step(c, n); err != nil {
						t.Error(err)
						return
					}
					steps.Add(1)
				}
			})
		}
		for range 2 {
			run(jobs.produce)
			run(jobs.work)
			run(jobs.work)
		}
		run(func(_ *beanstalk.Conn, n int) error { // a new connection for each put, as PHP makes them
			c, err := beanstalk.Dial("tcp", s.Addr)
			if err != nil {
				return err
			}
			return errors.Join(jobs.produce(c, n), c.Close())
		})
		probe := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		run(func(*beanstalk.Conn, int) error {
			response, err := probe.Get("http://" + site + "/readyz")
			if err == nil && response.StatusCode != http.StatusOK {
				err = errors.New("/readyz answers " + response.Status)
			}
			if response != nil {
				_ = response.Body.Close()
			}
			return err
		})
		for range upgrades {
			target := steps.Load() + 200
			testbed.Eventually(t, "the clients to go on", func() bool { return steps.Load() >= target || t.Failed() })
			s.upgrade()
		}
		stop.Store(true)
		clients.Wait()

		if slices.Contains(flags, "-b") { // the log must agree with what was handed over
			if strings.Contains(s.Log(), rewritten) {
				t.Error("a sound log was written anew")
			}
			if admin.Stats("stats")["binlog-records-migrated"] == "0" {
				t.Error("the log was never compacted")
			}
			s.Restart()
			admin = s.Dial()
		}
		expectStat(t, admin, "stats", "current-jobs-ready", fmt.Sprint(len(jobs.put)-len(jobs.done)))
		expectStat(t, admin, "stats-job 1", "state", "delayed")
		for id, body := range jobs.put {
			got, done := jobs.done[id]
			if !done {
				_, got = admin.Do(fmt.Sprint("peek ", id))
			}
			if got != body {
				t.Fatalf("job %d came back as %.40q, want %.40q", id, got, body)
			}
		}
	})
}

// BenchmarkPause reports the longest that a client waits for a reply during an
// upgrade, and for comparison the time from a SIGTERM to the next server's first reply.
func BenchmarkPause(b *testing.B) {
	for _, size := range []struct{ jobs, connections, groups int }{{10_000, 1000, 0}, {1_000_000, 0, 0}, {1_000_000, 0, 1_000_000}} {
		b.Run(fmt.Sprintf("jobs=%d/connections=%d/groups=%d", size.jobs, size.connections, size.groups), func(b *testing.B) {
			flags := []string{"-b", b.TempDir()}
			if size.groups > 0 {
				flags = append(flags, "--config", testbed.File(b, "config.toml", "[[tube]]\nmatch = '*'\ngroup_by = 'tenant'"))
			}
			s := start(b, flags...)
			c := s.Dial()
			for first := 0; first < size.jobs; first += 1000 {
				var batch []byte
				for i := range 1000 {
					batch = bench.AppendPut(batch, 0, fmt.Appendf(nil, `{"tenant":%-245d}`, first+i))
				}
				c.Send(string(batch))
				for range 1000 {
					c.Reply()
				}
			}
			for range size.connections {
				s.Dial().Send("watch idle\r\nignore default\r\nreserve\r\n")
			}
			var pauses time.Duration
			for b.Loop() {
				seen, longest := strings.Count(s.Log(), upgraded), time.Duration(0)
				s.signal(upgraded)
				for done := false; !done; {
					done = strings.Count(s.Log(), upgraded) > seen
					sent := time.Now()
					c.Expect("list-tube-used", "USING default")
					longest = max(longest, time.Since(sent))
				}
				pauses += longest
			}
			stopped := time.Now()
			s.Stop()
			s.Restart()
			s.Dial().Expect("list-tube-used", "USING default")
			b.ReportMetric(float64(time.Since(stopped).Milliseconds()), "restart-ms")
			b.ReportMetric(float64(pauses.Milliseconds())/float64(b.N), "pause-ms")
		})
	}
}
