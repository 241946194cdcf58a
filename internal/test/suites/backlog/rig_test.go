// Package backlog_test gives the built program more bodies than its --body-cache holds.
package backlog_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	absentJobs = "beanpole_body_cache_absent_jobs"
	reads      = "beanpole_body_reads_total"
	misses     = "beanpole_body_cache_misses_total"
)

// A queue is a server with a log, and a client of its default tube. The job with
// the id n has the body bodyOf(n).
type queue struct {
	*testbed.Server
	t                *testing.T
	c                *testbed.Client
	dir, web, config string
	size             int  // of a body
	last             int  // the highest id so far
	killed           bool // since the last put
}

// start gives the server a cache for about 30 bodies, unless the flags say otherwise.
func start(t *testing.T, policy string, flags ...string) *queue {
	t.Helper()
	q := &queue{t: t, dir: t.TempDir(), web: "127.0.0.1:" + testbed.FreePort(t), size: 2000}
	q.config = testbed.File(t, "beanpole.toml", configOf(policy))
	q.Server = testbed.Start(t, append([]string{
		"-b", q.dir, "-F", "-s", "262144", "--body-cache", "64kB", "--http", q.web, "--config", q.config,
	}, flags...)...)
	q.c = q.Dial()
	return q
}

func configOf(policy string) string { return "[[tube]]\nmatch = 'default'\n" + policy + "\n" }

// restart follows a kill, so the ids of later jobs jump.
func (q *queue) restart(flags ...string) {
	q.t.Helper()
	q.killed = true
	q.Restart(flags...)
	q.c = q.Dial()
}

// bodyOf gives the first hundred jobs one tenant, the next hundred another, and so on.
func (q *queue) bodyOf(id int) string {
	start := fmt.Sprintf(`{"name":"job-%d.","tenant":%d,"displayName":"App\\Send","padding":"`, id, (id-1)/100)
	return start + strings.Repeat(string(rune('a'+id%26)), q.size-len(start)-2) + `"}`
}

func (q *queue) put(jobs int) {
	q.t.Helper()
	q.findNextID()
	for range jobs {
		q.last++
		q.c.Expect(testbed.PutCommand(10, 0, 600, q.bodyOf(q.last)), fmt.Sprint("INSERTED ", q.last))
	}
}

// findNextID uses up an id, in a tube without limits, if the next may have jumped.
func (q *queue) findNextID() {
	q.t.Helper()
	if q.killed {
		c := q.Dial()
		c.Expect("use ids", "USING ids")
		q.last, q.killed = c.PutAfter(q.last, 0, 0, 60, ""), false
		c.Expect(fmt.Sprint("delete ", q.last), "DELETED")
		must(q.t, c.Close())
	}
}

// fill puts jobs, and requires that most of their bodies leave memory.
func (q *queue) fill(jobs int) {
	q.t.Helper()
	q.put(jobs)
	q.expectAbsent(jobs * 3 / 4)
}

func (q *queue) expectAbsent(least int) {
	q.t.Helper()
	if got := q.metric(absentJobs); got < least {
		q.t.Fatalf("%d bodies are not in memory, want at least %d", got, least)
	}
}

// expectJob requires a reply that starts with a word, and has a job's id and body.
func (q *queue) expectJob(command, word string, id int) {
	q.t.Helper()
	if body := q.c.Expect(command, fmt.Sprint(word, " ", id, " ", q.size)); body != q.bodyOf(id) {
		q.t.Fatalf("%s gave the body %.80q for job %d", command, body, id)
	}
}

// work requires that the next jobs are those from one id to another, and deletes them.
func (q *queue) work(first, last int) {
	q.t.Helper()
	for id := first; id <= last; id++ {
		q.expectJob("reserve", "RESERVED", id)
		q.c.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
}

func (q *queue) metric(name string) int {
	q.t.Helper()
	value, ok := testbed.Metrics(q.t, q.web)[name]
	if !ok {
		q.t.Fatalf("there is no metric %s", name)
	}
	return int(value)
}

func (q *queue) expectMetric(name string, want int) {
	q.t.Helper()
	if got := q.metric(name); got != want {
		q.t.Errorf("%s is %d, want %d", name, got, want)
	}
}

func (q *queue) stat(key string) int {
	q.t.Helper()
	n, err := strconv.Atoi(q.c.Stats("stats")[key])
	must(q.t, err)
	return n
}

// run requires a subcommand's exit code, and some texts in its output, which it returns.
func (q *queue) run(command string, wantCode int, want ...string) string {
	q.t.Helper()
	code, output := testbed.Run(q.t, append(strings.Fields(command), "--server", q.Addr)...)
	if code != wantCode {
		q.t.Fatalf("%s exited with %d, want %d: %.500s", command, code, wantCode, output)
	}
	expectTexts(q.t, command, output, want...)
	return output
}

// get requires the status of a call to the API, and some texts in its answer.
func (q *queue) get(path string, wantStatus int, want ...string) {
	q.t.Helper()
	request, err := http.NewRequestWithContext(q.t.Context(), http.MethodGet, "http://"+q.web+"/api/v1/"+path, nil)
	must(q.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(q.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(q.t, err)
	if response.StatusCode != wantStatus {
		q.t.Fatalf("%s answered %s, want %d: %.500s", path, response.Status, wantStatus, answer)
	}
	expectTexts(q.t, path, string(answer), want...)
}

// dump returns the path of a dump, and its number of lines.
func (q *queue) dump(wantCode int, want ...string) (path string, lines int) {
	q.t.Helper()
	path = filepath.Join(q.t.TempDir(), "jobs.jsonl")
	q.run("dump "+path, wantCode, want...)
	text, err := os.ReadFile(path)
	must(q.t, err)
	return path, strings.Count(string(text), "\n")
}

// compact puts and deletes jobs until the files that the log has now are gone.
func (q *queue) compact() {
	q.t.Helper()
	q.findNextID()
	current := q.stat("binlog-current-index")
	testbed.Eventually(q.t, "the old files to go", func() bool {
		for range 50 {
			q.last++
			q.c.Put(0, 600, 60, strings.Repeat("x", 20_000))
			q.c.Expect(fmt.Sprint("delete ", q.last), "DELETED")
		}
		return q.stat("binlog-oldest-index") > current
	})
	// The statistics are ahead of the disk, where a file is removed in the background.
	testbed.Eventually(q.t, "the old files to leave the disk", func() bool {
		segments, _ := filepath.Glob(filepath.Join(q.dir, "*.wal"))
		return len(segments) > 0 && filepath.Base(segments[0]) > fmt.Sprintf("%010d.wal", current)
	})
}

func expectTexts(t *testing.T, what, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("%s lacks %.80q: %.1000s", what, text, got)
		}
	}
}

var must = testbed.Check
