package compat_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
	"beanpole/protocol"
)

// alone starts a parallel test that has a server or cluster of its own making.
func alone(t *testing.T) {
	t.Helper()
	if t.Parallel(); *through != "" {
		t.SkipNow()
	}
}

// giveUpOnAReserve does what Pheanstalk does while some processes stall, without its 10 seconds.
func giveUpOnAReserve(t *testing.T, server *testbed.Server, stalled ...*testbed.Process) {
	t.Helper()
	app, s := newLaravelApp(t, server.Addr), service{addr: server.Addr}
	app.push("a")
	c := server.Dial()
	c.Expect("use default", "USING default")
	for _, p := range stalled {
		stall(t, p)
	}
	c.Send("reserve-with-timeout 5\r\n")
	time.Sleep(50 * time.Millisecond) // a follower passes the reserve on meanwhile
	c.Close()
	for _, p := range stalled {
		p.Signal(syscall.SIGCONT)
	}
	s.awaitStat(t, "stats", "cmd-reserve-with-timeout", "1")
	s.awaitStat(t, "stats", "current-jobs-ready", "1")
	app.work()
	app.expectRecord("a#1")
}

func TestLaravelRunsAJobThatAStallHasReserved(t *testing.T) {
	alone(t)
	server := testbed.Start(t, "-b", t.TempDir())
	giveUpOnAReserve(t, server, server.Process)
}

// The reserve is in the cluster's log before the close is. Both other nodes stall, or a new
// leader could answer it first.
func TestClusterRunsAJobThatAStallHasReserved(t *testing.T) {
	alone(t)
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	followers := leader.Others()
	giveUpOnAReserve(t, followers[0].Server, followers[1].Process, leader.Process)
}

func TestOnlyAWorkerHasRoomAboveTheLimit(t *testing.T) {
	alone(t)
	server := testbed.Start(t, "-z10")
	c, put := server.Dial(), func(size int) string { return testbed.PutCommand(0, 0, 60, strings.Repeat("x", size)) }
	c.Expect("use mail", "USING mail")
	c.Expect(put(12345), "JOB_TOO_BIG")
	server.AwaitLog("mail")
	server.AwaitLog("12345")
	c.Expect("allow-large-put", "ACCEPTING")
	c.Expect(put(11), "INSERTED 1")
	c.Expect(put(11), "JOB_TOO_BIG")
	c.Expect("reserve-job 1", "RESERVED 1 11")
	server.Dial().Expect(put(11), "JOB_TOO_BIG")
	c.Expect(put(10+protocol.RoomAboveLimit), "INSERTED 2")
	c.Expect(put(11+protocol.RoomAboveLimit), "JOB_TOO_BIG")
}

// startUpgradable starts the latest release, from a path at which install puts another program.
func startUpgradable(t *testing.T) (_ *testbed.Server, install func(program string)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "beanpole")
	install = func(program string) {
		_ = os.Remove(path)
		if err := os.Symlink(program, path); err != nil {
			t.Fatal(err)
		}
	}
	install(testbed.Released(t))
	return testbed.StartProgram(t, path, "-b", t.TempDir()), install
}

func TestLaravelsJobsThroughUpgradesInPlace(t *testing.T) {
	alone(t)
	server, install := startUpgradable(t)
	upgrade := func(nth int) {
		server.Signal(syscall.SIGUSR2)
		testbed.Eventually(t, "the upgrade", func() bool { return strings.Count(server.Log(), "upgraded in place") == nth })
	}
	app := newLaravelApp(t, server.Addr, "QUEUE_RETRY_AFTER=1")
	app.pushWithTimeout("a", "3000")
	expectHeld := func(c *testbed.Client, id string) {
		t.Helper()
		if left, _ := strconv.Atoi(c.Stats("stats-job " + id)["time-left"]); left < 2900 {
			t.Errorf("job %s has %d seconds left", id, left)
		}
	}
	c, earlier := server.Dial(), server.Dial()
	earlier.Do("reserve-job " + earlier.Put(0, 0, 600, service{addr: server.Addr}.body(t, "1")))
	install(testbed.Binary(t))
	upgrade(1)
	earlier.Expect("delete 2", "DELETED")
	expectEqual(t, earlier.Stats("stats-job 2")["reserves"], "1")
	app.pushWithTimeout("b", "3000")
	c.Do("reserve-job 1")
	c.Do("reserve-job 3")
	c.Expect("delete 1", "DELETED")
	c.Expect("drain on", "DRAINING")
	upgrade(2)
	expectEqual(t, c.Stats("stats-job 1")["reserves"], "1")
	expectHeld(c, "3")
	c.Put(0, 0, 1, "next")

	server.Restart()
	c = server.Dial()
	c.Do("reserve-job 3")
	expectHeld(c, "3")
}

// The signal that ends the stall also ends the server's wait, with no word of any socket.
func TestAJobThatIsDueInAStallUsesNoAttempt(t *testing.T) {
	alone(t)
	server, worker, delay := stallBeforeAJobIsDue(t)
	worker.Close()
	time.Sleep(delay)
	server.Signal(syscall.SIGCONT)

	s := service{addr: server.Addr}
	s.awaitStat(t, "stats", "current-jobs-ready", "1")
	s.expectStats(t, "stats-job 1", map[string]string{"reserves": "0"})
}

// stallBeforeAJobIsDue returns a stalled server whose worker waits for a delayed job. A busy
// machine gets as long a delay as it needs for that.
func stallBeforeAJobIsDue(t *testing.T) (server *testbed.Server, worker *testbed.Client, delay time.Duration) {
	t.Helper()
	for delay = time.Second; delay < testbed.Patience; delay *= 2 {
		server = testbed.Start(t)
		worker = server.Dial()
		producer := server.Dial()
		worker.Send("reserve-with-timeout 600\r\n")
		testbed.Eventually(t, "the worker to wait", func() bool { return producer.Stats("stats")["current-waiting"] == "1" })
		began := time.Now()
		producer.Put(0, int(delay.Seconds()), 60, "x")
		time.Sleep(50 * time.Millisecond) // the server goes to sleep meanwhile
		if stall(t, server.Process); time.Since(began) < delay {
			return server, worker, delay
		}
	}
	t.Fatal("each time the job was due before the stall")
	return nil, nil, 0
}

func stall(t *testing.T, p *testbed.Process) {
	t.Helper()
	p.Signal(syscall.SIGSTOP)
	runs := func(thread string) bool {
		status, _ := os.ReadFile(thread)
		return !strings.Contains(string(status), "(stopped)")
	}
	// Each thread stops only when it next gets a processor.
	testbed.Eventually(t, "the process to stop", func() bool {
		threads, _ := filepath.Glob("/proc/" + strconv.Itoa(p.Pid()) + "/task/*/status")
		return len(threads) > 0 && !slices.ContainsFunc(threads, runs)
	})
}
