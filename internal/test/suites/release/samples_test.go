//go:build unix

package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// A sampleSet is a directory of files that a release wrote, as samples_write_test.go does,
// and that must never be written again. Beside each is a text file with all that the
// release found in it.
type sampleSet string

const (
	firstSamples  sampleSet = "testdata/version1"
	latestSamples sampleSet = "testdata/28ebc95"
)

// writers has the release that wrote each set.
var writers = map[sampleSet]func(testing.TB) string{firstSamples: testbed.FirstRelease, latestSamples: testbed.Released}

func (set sampleSet) path(name string) string { return filepath.Join(string(set), name) }
func (set sampleSet) config() string          { return set.path("beanpole.toml") }

func (set sampleSet) copy(t *testing.T, name, dir string) string {
	t.Helper()
	check(t, os.CopyFS(dir, os.DirFS(set.path(name))))
	return dir
}

// openers has, for each way to open a sample, the function that makes a program serve it.
var openers = map[string]func(t *testing.T, set sampleSet, program string) *testbed.Server{
	"server": func(t *testing.T, set sampleSet, program string) *testbed.Server {
		return testbed.StartProgram(t, program, "-b", set.copy(t, "server", t.TempDir()), "--config", set.config())
	},
	"node": func(t *testing.T, set sampleSet, program string) *testbed.Server {
		n := testbed.NewCluster(t, 1, "--config", set.config()).Nodes[0]
		set.copy(t, "node", n.Dir)
		n.StartAs(program)
		n.AwaitService()
		return n.Server
	},
	"node-export": func(t *testing.T, set sampleSet, program string) *testbed.Server {
		exported := filepath.Join(t.TempDir(), "exported")
		mustRun(t, program, "cluster", "export", set.copy(t, "node", t.TempDir()), exported)
		return testbed.StartProgram(t, program, "-b", exported, "--config", set.config())
	},
	"dump": func(t *testing.T, set sampleSet, program string) *testbed.Server {
		s := testbed.StartProgram(t, program, "-b", t.TempDir())
		mustRun(t, program, "load", "--server", s.Addr, set.path("dump.jsonl"))
		return s
	},
}

func TestTheSamplesOpenWhole(t *testing.T) {
	t.Parallel()
	for set := range writers {
		for name, open := range openers {
			t.Run(filepath.Base(string(set))+"/"+name, func(t *testing.T) {
				t.Parallel()
				c := open(t, set, testbed.Binary(t)).Dial()
				if name != "dump" { // its jobs are put anew
					expectTimes(t, set, c)
				}
				got, want := contents(t, c), readLines(t, set.path(name+".txt"))
				if set == firstSamples && (name == "server" || name == "node-export") {
					uncountInterrupted(want)
				}
				expectLines(t, got, want)
			})
		}
	}
}

func expectLines(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) && len(without(got, want))+len(without(want, got)) == 0 {
		t.Errorf("the server has\n%s\nand should have them in this order:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	} else if !slices.Equal(got, want) {
		t.Errorf("the server lacks\n%s\nand has instead\n%s", strings.Join(without(want, got), "\n"), strings.Join(without(got, want), "\n"))
	}
}

// uncountInterrupted makes the one intended change to what the first release found: a single
// server no longer counts the reservations that its stop ended.
func uncountInterrupted(lines []string) {
	for i, line := range lines {
		if strings.HasSuffix(line, `body="reserved at the end"`) {
			lines[i] = strings.Replace(line, " reserves=1", "", 1)
		}
	}
}

// These are the releases' keys whose values do not depend on the date.
const (
	jobKeys  = "tube state pri delay ttr reserves timeouts releases buries kicks size attempts origin group expires-in"
	tubeKeys = `pause held-back total-jobs cmd-delete cmd-pause-tube total-timeouts total-buries total-duplicates
		total-dead-letters policy-match policy-max_attempts policy-dead_letter policy-backoff
		policy-release_to_back policy-unique policy-unique_by policy-concurrency policy-rate policy-max_jobs
		policy-max_bytes policy-group_by policy-group_concurrency policy-group_rate policy-group_max_jobs
		policy-ordered policy-expire_after policy-expire_to policy-keep_finished total-expired`
	scheduleKeys = "name cron timezone tube last-job total-puts"
	serverKeys   = "total-jobs job-timeouts cmd-put cmd-delete cmd-release cmd-bury cmd-kick cmd-touch cmd-pause-tube"
)

// contents describes all that a server holds, a line for each thing. Each tube's
// jobs come in the order of service. It ends by putting two jobs.
func contents(t *testing.T, c *testbed.Client) []string {
	t.Helper()
	lines := []string{"server" + pick(c.Stats("stats"), serverKeys)}
	for _, tube := range tubes(t, c) {
		lines = append(lines, "tube "+tube+pick(c.Stats("describe-tube "+tube), tubeKeys))
		for _, job := range jobs(t, c, tube) {
			_, body := c.Do("peek " + job["id"])
			if len(body) > 100 {
				body = fmt.Sprintf("SHA-256 %x", sha256.Sum256([]byte(body)))
			}
			job["group"] = strings.Trim(job["group"], `"`) // the quotes are only how a name is shown
			lines = append(lines, fmt.Sprintf("  job %s%s body=%q", job["id"], pick(job, jobKeys), body))
		}
	}
	for _, schedule := range list[map[string]string](t, c, "list-schedules") {
		lines = append(lines, "schedule"+pick(schedule, scheduleKeys))
	}
	c = testbed.Dial(t, c.RemoteAddr().String()) // which has peeked at no job
	c.Expect("use app.mail", "USING app.mail")
	return append(lines,
		"a put with the key of a waiting job gets the id "+c.Put(0, 0, 60, `{"data":{"id":1}}`),
		"a new job gets the id "+c.Put(0, 0, 60, "new"))
}

// pick formats those of the keys that have a value.
func pick(values map[string]string, keys string) string {
	var text strings.Builder
	for key := range strings.FieldsSeq(keys) {
		if value := values[key]; value != "" && value != "0" {
			fmt.Fprintf(&text, " %s=%s", key, value)
		}
	}
	return text.String()
}

func tubes(t *testing.T, c *testbed.Client) []string {
	t.Helper()
	return slices.Sorted(slices.Values(list[string](t, c, "list-tubes")))
}

func jobs(t *testing.T, c *testbed.Client, tube string) (all []map[string]string) {
	t.Helper()
	for _, state := range []string{"reserved", "ready", "delayed", "buried"} {
		all = append(all, list[map[string]string](t, c, "list-jobs "+tube+" "+state)...)
	}
	return all
}

// expectTimes requires that ages, delays and pauses count from when the samples were written.
func expectTimes(t *testing.T, set sampleSet, c *testbed.Client) {
	t.Helper()
	written, err := time.Parse(time.RFC3339, readLines(t, set.path("written.txt"))[0])
	check(t, err)
	if time.Now().Before(written) {
		t.Log("the clock is set before the samples were written, so their times are not checked")
		return
	}
	expect := func(what, seconds string, want float64) {
		t.Helper()
		const slack = 120 // seconds, for writing the samples and for this test
		if got, err := strconv.ParseFloat(seconds, 64); err != nil || got < want-slack || got > want+slack {
			t.Errorf("%s is %s, want about %.0f", what, seconds, want)
		}
	}
	passed := time.Since(written).Seconds()
	for _, tube := range tubes(t, c) {
		if stats := c.Stats("stats-tube " + tube); stats["pause"] != "0" {
			expect("the rest of the pause of "+tube, stats["pause-time-left"], forever-passed)
		}
		for _, job := range jobs(t, c, tube) {
			expect("the age of job "+job["id"], job["age"], passed)
			if job["state"] == "delayed" {
				delay, err := strconv.ParseFloat(job["delay"], 64)
				check(t, err)
				expect("the time left of job "+job["id"], job["time-left"], delay-passed)
			}
		}
	}
}

// The policies' settings are in the samples' text files. This test covers the rest of the file.
func TestTheSampleConfigsMeanWhatTheyDid(t *testing.T) {
	t.Parallel()
	for set, writer := range writers {
		t.Run(filepath.Base(string(set)), func(t *testing.T) {
			t.Parallel()
			testSampleConfig(t, set.config(), writer(t))
		})
	}
}

func testSampleConfig(t *testing.T, sampleConfig, release string) {
	text, err := os.ReadFile(sampleConfig)
	check(t, err)
	for _, key := range configKeys(t, release) {
		section, name, _ := strings.Cut(key, " ")
		if !regexp.MustCompile(regexp.QuoteMeta(section) + `\n(.+\n)*` + name + " = ").Match(text) {
			t.Errorf("the sample lacks %s", key)
		}
	}

	authority, secure := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	s := testbed.Start(t, append(authority.Issue("queue").Flags(secure), "--tls-client-ca", authority.Cert, "--config", sampleConfig)...)
	socket := "unix:" + socketPath(t)
	testbed.Spawn(t, exec.Command(testbed.Binary(t), "-l", socket, "--config", sampleConfig)).AwaitLog("serving")
	for who, test := range map[string]struct {
		client *testbed.Client
		want   []string // the tubes to which it may put
	}{
		"the network":         {s.Dial(), []string{"app.x"}},
		"the unix socket":     {testbed.Dial(t, socket), []string{"local.x"}},
		"the certificate":     {testbed.DialTLS(t, secure, authority.Trust(authority.Issue("app"))), []string{"app.x", "signed.x"}},
		"another certificate": {testbed.DialTLS(t, secure, authority.Trust(authority.Issue("other"))), []string{"app.x"}},
	} {
		allowed := slices.DeleteFunc([]string{"app.x", "local.x", "signed.x"}, func(tube string) bool {
			test.client.Expect("use "+tube, "USING "+tube)
			line, _ := test.client.Do(testbed.PutCommand(0, 0, 60, "x"))
			return !strings.HasPrefix(line, "INSERTED ")
		})
		if !slices.Equal(allowed, test.want) {
			t.Errorf("a client by %s may put to %v, want %v", who, allowed, test.want)
		}
	}

	worker := s.Dial()
	worker.Expect("watch app.beats", "WATCHING 2")
	beat := expectReserved(t, worker, "reserve", `{"type":"beat"}`)
	expectStats(t, worker, "stats-job "+beat, map[string]string{"pri": "7", "ttr": "600"})
}
