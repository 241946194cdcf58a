package supervisor_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// idle is a worker that takes no job.
var idle = []string{"--", "sleep", "600"}

func supervise(t *testing.T, server string, args ...string) *testbed.Process {
	t.Helper()
	return testbed.Spawn(t, exec.Command(testbed.Binary(t), append([]string{"supervise", "--server", server, "--cooldown", "1"}, args...)...))
}

func lives(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

var startedLine = regexp.MustCompile(`started a worker.*pid\W+(\d+)`)

// started returns the workers that the supervisors have ever started, and those that live.
func started(supervisors ...*testbed.Process) (all, living []int) {
	for _, p := range supervisors {
		for _, match := range startedLine.FindAllStringSubmatch(p.Log(), -1) {
			pid, _ := strconv.Atoi(match[1])
			if all = append(all, pid); lives(pid) {
				living = append(living, pid)
			}
		}
	}
	return all, living
}

func awaitWorkers(t *testing.T, n int, supervisors ...*testbed.Process) (living []int) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprint(n, " workers"), func() bool {
		_, living = started(supervisors...)
		return len(living) == n
	})
	return living
}

func put(c *testbed.Client, tube string, n int) {
	c.Expect("use "+tube, "USING "+tube)
	for range n {
		c.Put(0, 0, 600, "job")
	}
}

// hold makes a need that stays as it is. Jobs that idle workers leave waiting would raise it in time.
func hold(c *testbed.Client, tube string, n int) {
	put(c, tube, n)
	c.Do("watch " + tube)
	for range n {
		c.Do("reserve")
	}
}

func TestWorkersFollowTheServableJobsOfAPool(t *testing.T) {
	t.Parallel()
	web := "127.0.0.1:" + testbed.FreePort(t)
	s := testbed.Start(t, "--http", web, "--config", testbed.File(t, "beanpole.toml",
		"[[tube]]\nmatch = 'in-order'\nordered = true\n[[pool]]\nname = 'all'\ntubes = ['in-*']\n"))
	p := supervise(t, s.Addr, append([]string{"all", "new", "--max", "9"}, idle...)...)
	p.AwaitLog("following the server")
	c := s.Dial()
	put(c, "in-order", 50)
	p.AwaitLog("servable=1 ")
	testbed.Eventually(t, "the pool's metric", func() bool {
		return testbed.Metrics(t, web)[`beanpole_tube_servable_jobs{tube="all"}`] == 1
	})
	put(c, "new", 2)
	testbed.Eventually(t, "3 workers", func() bool {
		_, living := started(p)
		return len(living) >= 3 && strings.Contains(p.Log(), "servable=3 ")
	})
	c.Expect("pause-tube in-order 600", "PAUSED")
	c.Expect("pause-tube new 600", "PAUSED")
	awaitWorkers(t, 0, p)
	stalled := strings.Contains(p.Log(), "jobs wait although") // on a very slow machine
	if all, _ := started(p); len(all) != 3 && !stalled || p.Stop() != 0 {
		t.Errorf("%d were started", len(all))
	}
}

func TestSupervisorsShareAndTakeOverFromAFrozenOne(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t)
	args := append([]string{"mail", "--max", "4"}, idle...)
	a, b := supervise(t, s.Addr, args...), supervise(t, s.Addr, args...)
	a.AwaitLog("following the server")
	b.AwaitLog("following the server")
	c := s.Dial()
	hold(c, "mail", 8)
	awaitWorkers(t, 8, a, b)
	for id := range 4 {
		c.Expect(fmt.Sprint("delete ", id+1), "DELETED")
	}
	awaitWorkers(t, 4, a, b)
	a.Signal(syscall.SIGSTOP)
	awaitWorkers(t, 4, b)
	a.Signal(syscall.SIGCONT)
}

func TestTheIdleWorkerGoesAndTheBusyOneFinishes(t *testing.T) {
	t.Parallel()
	s, done := testbed.Start(t), t.TempDir()+"/done"
	c := s.Dial()
	hold(c, "other", 1)
	// The first worker is idle, and so the choice by age alone would be wrong. The others are
	// behind a shell that does not pass SIGTERM on.
	script := `mkdir "$2.first" 2>&- && echo idling && exec sleep 600
		"$0" work mail --server "$1" -- sh -c 'echo holding; until [ -e "$0" ]; do sleep 0.05; done' "$2"; exit`
	p := supervise(t, s.Addr, "mail", "other", "--max", "2", "--", "sh", "-c", script, testbed.Binary(t), s.Addr, done)
	p.AwaitLog("idling")
	hold(c, "other", 1)
	pids := awaitWorkers(t, 2, p)
	put(c, "mail", 1)
	p.AwaitLog("holding")
	c.Expect("delete 1", "DELETED")
	c.Expect("delete 2", "DELETED")
	if left := awaitWorkers(t, 1, p); left[0] != pids[1] {
		t.Fatalf("of %v, %v is left", pids, left)
	}
	p.Signal(syscall.SIGTERM)
	p.AwaitLog("finishing the running jobs")
	if err := os.WriteFile(done, nil, 0o600); err != nil || p.Wait() != 0 {
		t.Fatal(err, p.Log())
	}
	c.Expect("peek 3", "NOT_FOUND")
}

func TestReplacesOnHangupAndLeavesNoWorkerWhenKilled(t *testing.T) {
	t.Parallel()
	p := supervise(t, testbed.Start(t).Addr, append([]string{"mail", "--min", "2"}, idle...)...)
	old := awaitWorkers(t, 2, p)
	p.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "the old workers to go", func() bool { return !lives(old[0]) && !lives(old[1]) })
	awaitWorkers(t, 2, p)
	p.Kill()
	awaitWorkers(t, 0, p)
}

func TestASecondSignalKillsTheWorkers(t *testing.T) {
	t.Parallel()
	p := supervise(t, testbed.Start(t).Addr, "mail", "--min", "1", "--", "sh", "-c", "trap '' TERM; echo deaf; sleep 600")
	p.AwaitLog("deaf")
	p.Signal(syscall.SIGTERM)
	p.AwaitLog("waiting for the workers")
	if code := p.Stop(); code != 1 {
		t.Errorf("it exited with %d", code)
	}
	awaitWorkers(t, 0, p)
}

func TestReportsCrashes(t *testing.T) {
	t.Parallel()
	p := supervise(t, testbed.Start(t).Addr, "mail", "--min", "1", "--", "sh", "-c", "printf last-words; exit 7")
	for _, text := range []string{"workers keep crashing", "exit status 7", "last-words\n"} {
		p.AwaitLog(text)
	}
}

func TestGoesOnThroughAnotherNodeOfACluster(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	frozen := leader.Others()[0]
	p := supervise(t, frozen.Addr+", "+leader.Addr, append([]string{"mail"}, idle...)...)
	hold(leader.Dial(), "mail", 1)
	awaitWorkers(t, 1, p)
	frozen.Signal(syscall.SIGSTOP)
	defer frozen.Signal(syscall.SIGCONT)
	p.AwaitLog("cannot read the server")
	hold(leader.Dial(), "mail", 1)
	awaitWorkers(t, 2, p)
	if all, _ := started(p); len(all) != 2 {
		t.Errorf("%d were started", len(all))
	}
}

func TestNeedsTheRightToObserve(t *testing.T) {
	t.Parallel()
	serve := func(right string) string {
		return testbed.Start(t, "--config", testbed.File(t, "beanpole.toml",
			"[[pool]]\nname = 'all'\ntubes = ['mail', 'secret']\n[[access]]\nnetwork = '127.0.0.1'\nmatch = '*l'\nallow = ['"+right+"']")).Addr
	}
	observer := serve("observe")
	supervise(t, observer, append([]string{"mail"}, idle...)...).AwaitLog("following the server")
	for want, p := range map[string]*testbed.Process{
		"right to observe":      supervise(t, serve("consume"), append([]string{"mail"}, idle...)...),
		"all tubes of the pool": supervise(t, observer, append([]string{"all"}, idle...)...),
	} {
		if code := p.Wait(); code != 1 || !strings.Contains(p.Log(), want) {
			t.Errorf("it exited with %d: %s", code, p.Log())
		}
	}
}
