//go:build unix

package worker_test

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// gated announces its job, and succeeds once a file of that name exists.
const gated = `job=$(cat); echo "began $job"
for _ in $(seq 600); do [ -e "$job" ] && exit 0; sleep 0.05; done; exit 1`

// startWorker returns the process, and a function that lets a job's command end.
func startWorker(t *testing.T, s *testbed.Server) (*testbed.Process, func(job string)) {
	t.Helper()
	cmd := exec.Command(testbed.Binary(t), "work", "default", "--server", s.Addr, "--", testbed.Program(t, "sh"), "-c", gated)
	cmd.Dir, cmd.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setpgid: true}
	return testbed.Spawn(t, cmd), func(job string) {
		if err := os.WriteFile(filepath.Join(cmd.Dir, job), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASignalLetsTheJobFinish(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup, and the worker would inherit that
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		s := testbed.Start(t)
		c := s.Dial()
		c.Put(0, 0, 60, "one")
		c.Put(0, 0, 60, "two")
		w, finish := startWorker(t, s)
		w.AwaitLog("began one")
		// To the whole group, as a terminal sends it.
		if err := syscall.Kill(-w.Pid(), signal); err != nil {
			t.Fatal(err)
		}
		w.AwaitLog("finishing")
		finish("one")
		if code := w.Wait(); code != 0 {
			t.Errorf("after %v, it exited %d", signal, code)
		}
		c.Expect("peek 1", "NOT_FOUND")
		if got := c.Stats("stats-job 2")["reserves"]; got != "0" {
			t.Errorf("after %v, the next job has %s reserves", signal, got)
		}
	}
}

func TestASecondSignalGivesTheJobBack(t *testing.T) {
	s := testbed.Start(t)
	c := s.Dial()
	c.Put(0, 0, 60, "one")
	w, _ := startWorker(t, s)
	w.AwaitLog("began one")
	w.Signal(syscall.SIGTERM)
	w.AwaitLog("finishing")
	if code := w.Stop(); code != 1 {
		t.Errorf("it exited %d, want 1", code)
	}
	if got := c.Stats("stats-job 1")["state"]; got != "ready" {
		t.Errorf("the job is %s", got)
	}
}

func TestWorkOutlivesItsServer(t *testing.T) {
	s := testbed.Start(t, "-b", t.TempDir())
	s.Dial().Put(0, 0, 60, "one")
	s.Kill()
	w, finish := startWorker(t, s)
	w.AwaitLog("reconnecting")
	s.Restart()
	w.AwaitLog("began one")
	s.Restart()
	finish("one")
	w.AwaitLog("deleted")
	s.Dial().Expect("peek 1", "NOT_FOUND")
	if code := w.Stop(); code != 0 {
		t.Errorf("it exited %d", code)
	}
}
