//go:build unix

package process_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// A configured is a durable server with a config file.
type configured struct {
	*testbed.Server
	t    *testing.T
	path string
}

func startConfigured(t *testing.T, config string) configured {
	t.Helper()
	path := testbed.File(t, "beanpole.toml", config)
	return configured{testbed.Start(t, "--config", path, "-b", t.TempDir(), "-s4096"), t, path}
}

// reload waits for the log to say the text once more.
func (s configured) reload(config, text string) {
	s.t.Helper()
	if err := os.WriteFile(s.path, []byte(config), 0o600); err != nil {
		s.t.Fatal(err)
	}
	before := strings.Count(s.Log(), text)
	s.Signal(syscall.SIGHUP)
	testbed.Eventually(s.t, "the log to say "+text, func() bool { return strings.Count(s.Log(), text) > before })
	s.Dial().Stats("stats") // the loop takes the new rules up before it replies
}

const defaultTube = "[[tube]]\nmatch = 'default'\n"

func TestABadConfigFileStopsTheStart(t *testing.T) {
	path, dir := testbed.File(t, "bad.toml", defaultTube+"concurency = 1\n"), filepath.Join(t.TempDir(), "data")
	wantExit(t, spawn(t, "--config", path, "-b", dir), 1, `bad.toml:3: unknown key`)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the data directory was created")
	}
	wantExit(t, spawn(t, "--config", path+".missing"), 1, "bad.toml.missing: no such file")
}

func TestSIGHUPReloadsAGoodFileAndKeepsTheOldForABadOne(t *testing.T) {
	s := startConfigured(t, defaultTube+"concurrency = 1\n")
	c, worker := s.Dial(), s.Dial()
	c.Put(0, 0, 600, "a")
	c.Put(0, 0, 600, "b")
	c.Expect("reserve", "RESERVED 1 1")
	worker.Send("reserve\r\n")
	testbed.Eventually(t, "the worker to wait", func() bool { return c.Stats("stats")["current-waiting"] == "1" })

	s.reload(defaultTube+"concurrency = 2\nrate = 'fast'\n", "beanpole.toml:4: rate:")
	wantStats(t, c, "describe-tube default", `policy-concurrency: "1"`, "held-back: concurrency", "current-waiting: 1")

	s.reload(defaultTube+"concurrency = 2\nmax_jobs = 2\n[[tube]]\nmatch = 'named'\n", "reloaded the config file")
	if line, _ := worker.Reply(); line != "RESERVED 2 1" {
		t.Errorf("the waiting worker got %q", line)
	}
	s.Dial().Expect(testbed.PutCommand(0, 0, 60, "c"), "OUT_OF_MEMORY") // c holds a job, so its put would be a retry
	wantStats(t, c, "stats-tube named", "current-jobs-ready: 0")

	s.reload("", "reloaded the config file")
	c.Expect("stats-tube named", "NOT_FOUND")
	c.Put(0, 0, 60, "c")
}

func TestSIGHUPWithoutAConfigFileChangesNothing(t *testing.T) {
	s := testbed.Start(t)
	s.Signal(syscall.SIGHUP)
	s.AwaitLog("nothing to reload")
	work(s.Dial())
}

func TestPoliciesKeepTheirStateAcrossKillsAndCompaction(t *testing.T) {
	const config = defaultTube + `max_attempts = 2
dead_letter = "failed"
unique = true
release_to_back = true
[[tube]]
match = "slow"
backoff = ["1h"]
`
	for name, disturb := range map[string]func(configured){
		"a kill":     func(configured) {},
		"compaction": configured.compact,
	} {
		t.Run(name, func(t *testing.T) {
			s := startConfigured(t, config)
			for _, steps := range [][]string{
				{"put 0 0 600 1\r\na => INSERTED 1", "put 0 0 600 1\r\nb => INSERTED 2", "put 9 0 600 1\r\nd => INSERTED 3",
					"use slow => USING slow", "put 0 0 600 1\r\nc => INSERTED 4", "reserve-job 4 => RESERVED 4 1",
					"reserve => RESERVED 1 1", "release 1 0 0 => RELEASED"},
				{"stats-job 4 => state: delayed", "put 0 0 600 1\r\nb => INSERTED 2",
					"reserve => RESERVED 2 1", "release 2 0 0 => RELEASED", "reserve => RESERVED 1 1"},
				{"stats-job 1 => tube: failed, state: ready, reserves: 1", "put 9 0 600 1\r\nd => INSERTED 3"},
				{"return-job 1 => MOVED"},
				{"reserve-job 1 => RESERVED 1 1", "release 1 0 0 => RELEASED", "stats-job 1 => tube: default, reserves: 2"},
			} {
				converse(t, s.Dial(), steps)
				disturb(s)
				s.Restart()
			}
		})
	}
}

// compact has every record that exists now written again or dropped.
func (s configured) compact() {
	s.t.Helper()
	c := s.Dial()
	c.Expect("use churn", "USING churn")
	newest := number(s.t, c.Stats("stats")["binlog-current-index"])
	testbed.Eventually(s.t, "compaction", func() bool {
		c.Expect("delete "+c.Put(0, 0, 60, strings.Repeat("x", 3000)), "DELETED")
		return number(s.t, c.Stats("stats")["binlog-oldest-index"]) > newest
	})
}

var number = testbed.Number

func TestAScheduleKnowsItsJobAfterCompactionAndAKill(t *testing.T) {
	s := startConfigured(t, "")
	s.reload("[[schedule]]\nname = 'tick'\ncron = '@every 1s'\ntube = 'default'\nbody = 'tick'\n", "reloaded")
	s.Dial().Expect("reserve", "RESERVED 1 4")
	s.compact()
	s.Restart()

	c, skipped := s.Dial(), regexp.MustCompile(`total-skips: [1-9]`)
	testbed.Eventually(t, "a run to be skipped", func() bool {
		_, schedules := c.Do("list-schedules")
		return skipped.MatchString(schedules)
	})
	wantStats(t, c, "stats-tube default", "current-jobs-ready: 1", "total-jobs: 0")
	c.Expect("delete 1", "DELETED")
	if _, body := c.Do("reserve"); body != "tick" {
		t.Errorf("the next run put %q", body)
	}
}

func TestZonesWorkInAnEmptyRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	config := testbed.File(t, "b.toml", "[[schedule]]\nname = 'n'\ntube = 't'\ncron = '@daily'\ntimezone = 'Asia/Kathmandu'\n")
	root := filepath.Dir(config)
	t.Setenv("BEANPOLE_BINARY", "") // it may need the system's C library
	if output, err := exec.Command("cp", testbed.Binary(t), filepath.Join(root, "beanpole")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	check := exec.Command("/beanpole", "check", "/b.toml")
	check.Dir, check.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: root}
	wantExit(t, testbed.Spawn(t, check), 0, "00:00:00 +05:45")
}
