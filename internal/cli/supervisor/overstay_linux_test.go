package supervisor_test

import (
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

const killedLine = "killing a worker"

// deaf returns the end of a command line, for a worker that runs a script of bash and then
// hangs. The script has a connection to the server as its file 3.
func deaf(t *testing.T, server, script string) []string {
	t.Helper()
	testbed.Program(t, "bash")
	host, port, _ := net.SplitHostPort(server)
	return []string{"--kill-after", "1", "--", "bash", "-c",
		"trap '' TERM; exec 3<>/dev/tcp/" + host + "/" + port + "\n" + script + "\necho hanging; sleep 600"}
}

const pollOnce = `printf 'reserve-with-timeout 0\r\n' >&3; read -r reply <&3; echo "$reply"`

func TestADeafWorkerHoldsUpNoShrinkDeployOrStop(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t)
	c := s.Dial()
	hold(c, "mail", 1) // so the worker must be told apart from a busy one
	p := supervise(t, s.Addr, append([]string{"mail", "--max", "1"}, deaf(t, s.Addr, pollOnce)...)...)
	awaitHanging := func(n int) {
		t.Helper()
		testbed.Eventually(t, "a worker to hang", func() bool { return strings.Count(p.Log(), "hanging") == n })
	}
	awaitHanging(1)
	p.Signal(syscall.SIGHUP)
	awaitHanging(2)
	c.Expect("delete 1", "DELETED")
	awaitWorkers(t, 0, p)
	hold(c, "mail", 1)
	awaitHanging(3)
	if code := p.Stop(); code != 0 || strings.Count(p.Log(), killedLine) != 3 || strings.Contains(p.Log(), "crash") {
		t.Errorf("it exited with %d: %s", code, p.Log())
	}
	awaitWorkers(t, 0, p)
}

func TestADeafWorkerIsNotKilledWhileItHoldsAJob(t *testing.T) {
	t.Parallel()
	s, done := testbed.Start(t), t.TempDir()+"/done"
	c := s.Dial()
	put(c, "default", 1)
	script := pollOnce + "\n[[ $reply = RESERVED* ]] && until [ -e " + done + ` ]; do sleep 0.05; done && printf 'delete 1\r\n' >&3`
	p := supervise(t, s.Addr, append([]string{"default", "--min", "2", "--max", "2"}, deaf(t, s.Addr, script)...)...)
	p.AwaitLog("RESERVED")
	p.AwaitLog("hanging")
	p.Signal(syscall.SIGTERM)
	awaitWorkers(t, 1, p) // both were told at once, so the time is up for the other too
	if state := c.Stats("stats-job 1")["state"]; state != "reserved" {
		t.Fatalf("the job is %s: %s", state, p.Log())
	}
	if err := os.WriteFile(done, nil, 0o600); err != nil || p.Wait() != 0 {
		t.Fatal(err, p.Log())
	}
	c.Expect("peek 1", "NOT_FOUND")
}

func TestAWorkerThatCannotBeTracedLivesWhileAnyJobIsHeld(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t)
	c := s.Dial()
	hold(c, "mail", 1) // as a proxy would for the worker
	untraced := supervise(t, s.Addr, append([]string{"mail", "--min", "1", "--max", "1"}, deaf(t, s.Addr, "exec 3<&-")...)...)
	untraced.AwaitLog("hanging")
	untraced.Signal(syscall.SIGTERM)
	untraced.AwaitLog("waiting for the workers")
	outlastKillTime(t, s.Addr)
	if _, living := started(untraced); len(living) != 1 || strings.Contains(untraced.Log(), killedLine) {
		t.Fatal(untraced.Log())
	}
	c.Expect("delete 1", "DELETED")
	if code := untraced.Wait(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}

// Symfony's worker runs on past the time to run, and its delete still counts.
func TestAWorkerIsNotKilledInAJobThatHasTimedOut(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t)
	c := s.Dial()
	c.Put(0, 0, 1, "job")
	slow := supervise(t, s.Addr, append([]string{"default", "--min", "1", "--max", "1"}, deaf(t, s.Addr, pollOnce)...)...)
	slow.AwaitLog("RESERVED")
	testbed.Eventually(t, "the job to time out", func() bool { return c.Stats("stats-job 1")["timeouts"] == "1" })
	c.Expect("pause-tube default 600", "PAUSED")
	slow.Signal(syscall.SIGTERM)
	slow.AwaitLog("waiting for the workers")
	outlastKillTime(t, s.Addr)
	if _, living := started(slow); len(living) != 1 || strings.Contains(slow.Log(), killedLine) {
		t.Fatal(slow.Log())
	}
	_, list := c.Do("list-connections")
	c.Expect("disconnect "+regexp.MustCompile(`(?s).*\bid: (\d+)\n.*?lost-job`).FindStringSubmatch(list)[1], "DISCONNECTED")
	if code := slow.Wait(); code != 0 || !strings.Contains(slow.Log(), killedLine) {
		t.Errorf("it exited with %d: %s", code, slow.Log())
	}
}

// outlastKillTime takes twice the time after which a deaf worker is killed.
func outlastKillTime(t *testing.T, server string) {
	t.Helper()
	for range 2 {
		traced := supervise(t, server, append([]string{"other", "--min", "1"}, deaf(t, server, pollOnce)...)...)
		traced.AwaitLog("hanging")
		traced.Stop()
	}
}
