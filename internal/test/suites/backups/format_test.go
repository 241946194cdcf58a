package backups

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

var writeSample = flag.String("write-sample", "", "also keep the new backup in this `file`")

const sampleConfig = `
[[tube]]
match = "mail"
max_attempts = 1
dead_letter = "dead"

[[tube]]
match = "orders"
group_by = "customer"

[[schedule]]
name = "yearly"
cron = "0 0 29 2 *"
tube = "ticks"
body = "tick"
`

// century is in seconds, so that the samples' delays and pauses do not end.
const century = 3_150_000_000

var largeBody = strings.Repeat("0123456789", 7000)

// fillSample leaves one of everything that a backup holds. The last id is 8.
func fillSample(c *testbed.Client) {
	long := strconv.Itoa(century)
	c.Put(1, century, 61, "delayed")
	c.Put(2, 0, 62, "buried last")
	c.Put(3, 0, 63, "")
	for _, id := range []string{"3", "2"} {
		c.Do("reserve-job " + id)
		c.Expect("bury "+id+" 4", "BURIED")
	}
	c.Put(5, 0, 3600, "reserved\r\n\x00\xff")
	c.Do("reserve-job 4")
	c.Do("use mail")
	c.Put(6, 0, 64, "dead letter")
	c.Do("reserve-job 5")
	c.Do("release 5 6 0")
	c.Do("use orders")
	c.Put(7, 0, 65, `{"customer":"ann"}`)
	c.Do("use large")
	c.Put(8, 0, 66, largeBody)
	c.Expect("delete "+c.Put(0, 0, 1, "gone"), "DELETED")
	c.Expect("set-pause large "+long, "PAUSED")
	c.Expect("set-pause absent "+long, "PAUSED")
	c.Expect("pause-group orders "+long+" ann", "PAUSED")
}

func expectSample(t *testing.T, c *testbed.Client) {
	t.Helper()
	for command, want := range map[string]string{
		"stats-job 1":          "state=delayed pri=1 ttr=61 delay=3150000000",
		"stats-job 2":          "state=buried pri=4 reserves=1 buries=1",
		"stats-job 4":          "state=ready reserves=0 timeouts=0", // Laravel counts reserves as attempts
		"describe-job 4":       "attempts=1",
		"describe-job 5":       "tube=dead origin=mail state=ready releases=1",
		"describe-job 6":       "tube=orders group=ann",
		"describe-tube large":  "pause=3150000000",
		"describe-tube absent": "pause=3150000000",
	} {
		got := c.Stats(command)
		for field := range strings.FieldsSeq(want) {
			if key, value, _ := strings.Cut(field, "="); strings.Trim(got[key], `"`) != value {
				t.Errorf("%s: want %s in %v", command, field, got)
			}
		}
	}
	for id, want := range map[string]string{"3": "", "4": "reserved\r\n\x00\xff", "7": largeBody} {
		if body := c.Expect("peek "+id, "FOUND "+id+" "+strconv.Itoa(len(want))); body != want {
			t.Errorf("job %s has another body", id)
		}
	}
	job := c.Stats("stats-job 1")
	age, _ := strconv.ParseInt(job["age"], 10, 64)
	if left, _ := strconv.ParseInt(job["time-left"], 10, 64); age+left < century-2 || age+left > century {
		t.Errorf("the delay has not run on: %v", job)
	}
	c.Expect("peek-buried", "FOUND 3 0")
	c.Expect("peek 8", "NOT_FOUND")
	c.Do("watch orders")
	c.Do("ignore default")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT") // its only group is paused
}

func TestSamplesRestore(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Glob("testdata/*.backup")
	if err != nil || len(samples) == 0 {
		t.Fatal("no samples", err)
	}
	for _, sample := range samples {
		dir := restore(t, readFile(t, sample), "--next-id", "9")
		c := testbed.Start(t, "-b", dir, "--config", testbed.File(t, "c.toml", sampleConfig)).Dial()
		expectSample(t, c)
		c.Expect(testbed.PutCommand(0, 0, 1, "new"), "INSERTED 9")
	}
}

func TestBackupStartsAServerAndACluster(t *testing.T) {
	t.Parallel()
	config := []string{"--config", testbed.File(t, "c.toml", sampleConfig), "-z", "100000"}
	s := testbed.Start(t, config...)
	c := s.Dial()
	fillSample(c)
	_, schedules := c.Do("list-schedules")
	path := filepath.Join(t.TempDir(), "queue.backup")
	expectRun(t, 0, "backed up 7 jobs", "backup", path, "--server", s.Addr)
	if *writeSample != "" {
		check(t, os.WriteFile(*writeSample, readFile(t, path), 0o644))
	}
	s.AwaitLog("command=backup")
	given, _ := strconv.Atoi(c.Put(0, 0, 1, "after the backup"))
	time.Sleep(time.Second) // so that a schedule that began anew would show another time

	cluster := testbed.NewCluster(t, 3, config...)
	expectRun(t, 0, "restored 7 jobs", "restore", path, cluster.Nodes[0].Dir)
	node := cluster.Start().Nodes[1].Server
	awaitBackups(t, node)
	expectRun(t, 0, `"jobs":7`, "backup", path, "--json", "--server", node.Addr)
	again := testbed.Start(t, append(config, "-b", restore(t, readFile(t, path)))...)

	for _, restored := range []*testbed.Server{again, node} {
		c := restored.Dial()
		expectSample(t, c)
		if _, got := c.Do("list-schedules"); got != schedules {
			t.Errorf("the schedules are %q, want %q", got, schedules)
		}
		if id, _ := strconv.Atoi(c.Put(0, 0, 1, "new")); id < given+1_000_000 {
			t.Errorf("a new job has the id %d, which the old server may have given out", id)
		}
	}
}
