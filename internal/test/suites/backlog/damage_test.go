package backlog_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"beanpole/internal/test/testbed"
)

// damage changes a byte of a job's body in the log, and returns the file's name.
func (q *queue) damage(id int) string {
	q.t.Helper()
	paths, err := filepath.Glob(filepath.Join(q.dir, "*.wal"))
	must(q.t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(q.t, err)
		if at := bytes.Index(data, fmt.Appendf(nil, "job-%d.", id)); at >= 0 {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			must(q.t, err)
			_, err = file.WriteAt([]byte("?"), int64(at))
			must(q.t, err)
			must(q.t, file.Close())
			return filepath.Base(path)
		}
	}
	q.t.Fatalf("no file has job %d", id)
	return ""
}

func TestADumpNamesADamagedJobAndWritesTheRest(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(300)
	q.damage(100)
	path, lines := q.dump(1, "job 100: the job is damaged", "dumped 299 jobs, and left out 1 job")
	if lines != 299 {
		t.Errorf("the dump has %d lines", lines)
	}
	start(t, "").run("load "+path, 0, "299 jobs")
}

func TestAnOperatorSeesAndDeletesADamagedJob(t *testing.T) {
	t.Parallel()
	q := start(t, "", "-s", "1048576") // one file, which is not compacted until the test says so
	q.fill(300)
	file := q.damage(100)
	q.work(1, 99)
	q.work(101, 300)
	q.AwaitLog("buried a job whose body cannot be read")
	expectTexts(t, "the log", q.Log(), "job=100", file)

	q.expectMetric("beanpole_damaged_jobs", 1)
	q.get("overview", 200, `"damaged":1`)
	q.get("jobs?tube=default&state=buried", 200, `"id":100`, `"damage":"unreadable"`)
	q.get("jobs/100/preview", 500, "damaged")
	q.run("jobs default --state buried", 0, "(damaged)")
	q.run("peek 100", 1, "job 100: the job is damaged")
	q.run("peek --tube default --state buried", 1, "job 100: the job is damaged")

	q.compact()
	q.restart("--body-cache", "0")
	q.get("jobs/100", 200, `"state":"buried"`, `"damage":"lost"`)
	q.run("peek 100", 1, "job 100: the job is damaged")
	q.expectMetric("beanpole_damaged_jobs", 1)
	q.run("delete 100", 0)
	q.expectMetric("beanpole_damaged_jobs", 0)
}

func TestAJobWithoutItsBodyCannotSeedACluster(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(100)
	q.damage(80)
	q.compact()
	q.Stop()

	node := testbed.NewCluster(t, 1).Nodes[0]
	node.Dir = q.dir
	code, output := testbed.Run(t, append(node.Args(), "-l", "127.0.0.1", "-p", "0")...)
	if expectTexts(t, "the refusal", output, "1 of the jobs have lost their bodies"); code != 1 {
		t.Errorf("the node exited with %d", code)
	}

	q.restart()
	q.run("delete 80", 0)
	q.Stop()
	node.Start()
	node.AwaitService()
	q.c = node.Dial()
	q.work(1, 79)
	q.work(81, 100)
}

func TestRepairSavesTheOtherJobs(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(300)
	q.Stop()
	q.damage(100)
	code, output := testbed.Run(t, "repair", q.dir)
	if expectTexts(t, "the report", output, "seem lost: 100.", "Jobs saved: 299."); code != 0 {
		t.Fatalf("repair exited with %d", code)
	}
	q.restart()
	q.expectAbsent(250)
	q.work(1, 99)
	q.work(101, 300)
}
