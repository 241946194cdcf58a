//go:build unix

package process_test

import (
	"net/http"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// stopping returns a server in its grace, and the worker that holds job 1.
func stopping(t *testing.T, grace string, flags ...string) (*testbed.Server, *testbed.Client) {
	t.Helper()
	s := testbed.Start(t, append(flags, "-b", t.TempDir(), "--shutdown-grace", grace)...)
	worker := s.Dial()
	worker.Put(0, 0, 600, "held")
	worker.Expect("reserve", "RESERVED 1 4")
	s.Signal(syscall.SIGTERM)
	s.AwaitLog("waiting for workers to finish their jobs")
	return s, worker
}

func wantCleanExit(t *testing.T, s *testbed.Server, line string) {
	t.Helper()
	if code := s.Wait(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	s.AwaitLog(line)
}

func TestAStoppingServerDoesAllButHandOutJobs(t *testing.T) {
	site := "127.0.0.1:" + testbed.FreePort(t)
	s, worker := stopping(t, "1h", "--http", site)
	s.AwaitLog("jobs=1")
	wantAnswer(t, http.DefaultClient, "GET http://"+site+"/readyz", 503, "stopping")
	wantAnswer(t, http.DefaultClient, "GET http://"+site+"/readyz?draining=404", 404, "stopping")
	wantAnswer(t, http.DefaultClient, "GET http://"+site+"/healthz", 200, "ok")
	wantAnswer(t, http.DefaultClient, "GET http://"+site+"/api/v1/overview", 200, `"stopping":true`)

	for _, c := range []*testbed.Client{worker, s.Dial()} {
		id := c.Put(0, 0, 600, "new")
		c.Expect("reserve-with-timeout 0", "TIMED_OUT")
		c.Expect("reserve-job "+id, "NOT_FOUND")
	}
	worker.Expect("touch 1", "TOUCHED")
	worker.Expect("delete 1", "DELETED")
	wantCleanExit(t, s, "no job is reserved")

	s.Restart()
	wantStats(t, s.Dial(), "stats", "current-jobs-ready: 2")
}

func TestEveryEndOfTheLastReservationEndsTheGrace(t *testing.T) {
	for name, end := range map[string]func(*testbed.Client){
		"release":    func(c *testbed.Client) { c.Expect("release 1 0 0", "RELEASED") },
		"bury":       func(c *testbed.Client) { c.Expect("bury 1 0", "BURIED") },
		"disconnect": func(c *testbed.Client) { _ = c.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			s, worker := stopping(t, "1h")
			end(worker)
			wantCleanExit(t, s, "no job is reserved")
			s.Restart()
			wantStats(t, s.Dial(), "stats-job 1", "reserves: 1")
		})
	}
}

func TestAGraceThatIsCutShortCountsNoReservation(t *testing.T) {
	t.Run("by its time", func(t *testing.T) {
		s, _ := stopping(t, "200ms")
		wantCleanExit(t, s, "the grace is over")
		s.Restart()
		wantStats(t, s.Dial(), "stats-job 1", "state: ready", "reserves: 0")
	})
	t.Run("by a second signal", func(t *testing.T) {
		s, _ := stopping(t, "3600")
		s.Signal(syscall.SIGINT)
		wantCleanExit(t, s, "second signal")
		s.Restart()
		wantStats(t, s.Dial(), "stats-job 1", "state: ready", "reserves: 0")
	})
}

func TestWaitingWorkersDoNotHoldUpAStop(t *testing.T) {
	s := testbed.Start(t, "--shutdown-grace", "1h")
	s.Dial().Send("reserve\r\n")
	c := s.Dial()
	testbed.Eventually(t, "the worker to wait", func() bool { return c.Stats("stats")["current-waiting"] == "1" })
	s.Signal(syscall.SIGTERM)
	wantCleanExit(t, s, "no job is reserved")
}

func TestABadGraceIsRefused(t *testing.T) {
	for _, grace := range []string{"", "-1", "-5s", "soon", "1.5"} {
		if code, output := testbed.Run(t, "-l", "127.0.0.1", "-p", "0", "--shutdown-grace="+grace); code != 5 {
			t.Errorf("%q exited with %d: %s", grace, code, output)
		}
	}
}
