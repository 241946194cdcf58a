package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

const supervisedJobs = 8

// scaleUpAndDown supervises a worker whose jobs are all put, and wait for a file. Three
// workers get a job, one of them is told to stop meanwhile, and in the end none is left.
func scaleUpAndDown(t *testing.T, s *testbed.Server, tube, awaited string, worker *exec.Cmd) (log string) {
	t.Helper()
	cmd := exec.Command(testbed.Binary(t), slices.Concat(
		[]string{"supervise", tube, "--server", s.Addr, "--max", "3", "--cooldown", "2", "--"}, worker.Args)...)
	cmd.Env = worker.Env
	p, c := testbed.Spawn(t, cmd), s.Dial()
	testbed.Eventually(t, "three busy workers", func() bool { return c.Stats("stats")["current-jobs-reserved"] == "3" })
	p.Signal(syscall.SIGHUP)
	p.AwaitLog("stopping a worker")
	if err := os.WriteFile(awaited, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "the jobs to end", func() bool { return c.Stats("stats")["cmd-delete"] == fmt.Sprint(supervisedJobs) })
	testbed.Eventually(t, "the workers to end", func() bool {
		log = p.Log()
		return strings.Contains(log, "workers=0") && strings.Count(log, "started a worker") == strings.Count(log, "a worker has ended")
	})
	if p.Stop() != 0 || strings.Contains(log, "crash") {
		t.Error(log)
	}
	return log
}

func TestSupervisedLaravelRunsEachJobOnce(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := testbed.Start(t)
		app := php.newLaravelApp(t, s.Addr, "QUEUE_BLOCK_FOR=1")
		var jobs, want []string
		for i := range supervisedJobs {
			jobs, want = append(jobs, fmt.Sprint(i, ":await=go")), append(want, fmt.Sprint(i, "#1"))
		}
		app.push(jobs...)
		scaleUpAndDown(t, s, "default", filepath.Join(app.storage, "go"), app.command("queue:work", "--queue=default,mail", "--max-jobs=3"))
		if got := slices.Sorted(slices.Values(app.record())); !slices.Equal(got, want) {
			t.Errorf("the jobs recorded %q", got)
		}
	})
}

func TestSupervisedSymfonyRunsEachJobOnce(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		const script = "testdata/symfony/consume.php"
		s, awaited := testbed.Start(t), filepath.Join(t.TempDir(), "go")
		runToSuccess(t, exec.Command(php.interpreter, script, s.Addr, "dispatch", fmt.Sprint(supervisedJobs)))
		worker := exec.Command(php.interpreter, script, s.Addr, "messenger:consume", "async")
		worker.Env = append(os.Environ(), "AWAITED_FILE="+awaited)
		log := scaleUpAndDown(t, s, "async", awaited, worker)
		for i := range supervisedJobs {
			for _, event := range []string{"began", "ended"} {
				if line := fmt.Sprintf("%s task-%d\n", event, i+1); strings.Count(log, line) != 1 {
					t.Errorf("want %q once in %s", line, log)
				}
			}
		}
	})
}
