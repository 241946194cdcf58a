package backlog_test

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestPeeksAndPreviews(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(300)
	q.expectJob("peek 200", "FOUND", 200)
	q.expectJob("reserve-job 201", "RESERVED", 201)
	q.c.Expect("bury 201 0", "BURIED")
	q.restart()
	q.expectJob("peek-buried", "FOUND", 201)
	q.run("peek 210 --body", 0, q.bodyOf(210))
	q.run("jobs default --limit 300", 0, "job-299.")
	q.get("jobs/220/body", 200, q.bodyOf(220))
	q.get("jobs/230/preview", 200, "job-230.", `"format":"json"`)
	q.get("jobs?tube=default&state=ready&limit=300", 200, "job-299.")
	q.get("tube?tube=default", 200, `"bytes":600000`)
	q.run("tube default", 0, "586 KiB")
}

func TestSearchesAndChangesWithAFilter(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(1000)
	q.run("jobs default --grep job-987.", 0, "\n987 ")
	q.get(`tube/count?tube=default&grep=%22tenant%22:7,`, 200, `"count":100`)
	q.run(`flush default --grep "tenant":1, --yes`, 0, "deleted 100 jobs")
	q.work(1, 100)
	q.work(201, 1000)
}

func TestADumpLoadsAgain(t *testing.T) {
	t.Parallel()
	from, to := start(t, ""), start(t, "")
	from.fill(600)
	path, _ := from.dump(0, "dumped 600 jobs")
	to.run("load "+path, 0)
	to.expectAbsent(550)
	to.work(1, 600)
}

func TestTheHistoryKeepsBodiesThatWereNotInMemory(t *testing.T) {
	t.Parallel()
	q := start(t, "keep_finished = '1h'")
	q.fill(300)
	q.c.Expect("delete 200", "DELETED")
	q.run("flush default --yes", 0, "deleted 299 jobs")
	for _, id := range []int{1, 200, 299} {
		q.expectJob(fmt.Sprint("peek-finished ", id), "FOUND", id)
	}
}

func TestKeysLastThroughARestart(t *testing.T) {
	t.Parallel()
	q := start(t, keyed)
	q.fill(300)
	q.restart()
	q.expectKeysInForce()
}

const keyed = "unique_by = 'name'\ngroup_by = 'tenant'"

// expectKeysInForce requires that the policy keyed holds for the jobs 1 to 300.
func (q *queue) expectKeysInForce() {
	q.t.Helper()
	q.c.Expect(testbed.PutCommand(10, 0, 600, q.bodyOf(250)), "INSERTED 250")
	for round := range 100 {
		for tenant := range 3 {
			id := 100*tenant + round + 1
			q.work(id, id)
		}
	}
}

func TestCompactionCopiesBodiesThatAreNotInMemory(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.fill(600)
	q.compact()
	q.expectAbsent(550)
	q.work(1, 300)
	q.restart()
	q.work(301, 600)
}

func TestWorkersThatKeepUpCauseNoRead(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	for range 200 {
		q.put(5)
		q.work(q.last-4, q.last)
	}
	q.expectMetric(reads, 0)
	q.expectMetric("beanpole_body_cache_hits_total", 1000)
}

func TestASearchOrADumpLeavesTheWorkersTheirBodies(t *testing.T) {
	t.Parallel()
	q := start(t, "")
	q.c.Expect("use stuck", "USING stuck")
	q.fill(600)
	q.c.Expect("use default", "USING default")
	q.put(5)

	q.run("jobs stuck --grep job-599.", 0, "\n599 ")
	q.dump(0, "dumped 605 jobs")
	before := q.metric(reads)
	if before < 1000 {
		t.Fatalf("the search and the dump read only %d bodies", before)
	}
	q.work(601, 605)
	q.expectMetric(reads, before)
	q.expectMetric(misses, 0)
}

func TestMaxBytesCountsTheBodiesOnDisk(t *testing.T) {
	t.Parallel()
	q := start(t, "max_bytes = '600kB'")
	q.fill(300)
	q.restart()
	q.c.Expect(testbed.PutCommand(0, 0, 60, "x"), "OUT_OF_MEMORY")
	q.AwaitLog("the tube would pass its max_bytes")
	q.run("put default x", 1, "max_bytes")
	q.expectMetric(testbed.Refusals("max_bytes"), 2)
	q.expectMetric(`beanpole_tube_bytes{tube="default"}`, 600_000)
	if q.metric("beanpole_disk_free_bytes") <= 0 {
		t.Error("the disk has no free space")
	}
	q.work(1, 1)
	q.c.Expect(testbed.PutCommand(0, 0, 60, strings.Repeat("x", q.size+1)), "OUT_OF_MEMORY")
	q.put(1)
}

func TestMaxBytesHoldsOnEveryNode(t *testing.T) {
	t.Parallel()
	cluster := testbed.StartCluster(t, 3, "--config", testbed.File(t, "beanpole.toml", configOf("max_bytes = 10")))
	c := cluster.Nodes[0].Dial()
	testbed.Eventually(t, "the policy to be in force", func() bool { return c.Stats("describe-tube default")["policy-max_bytes"] != "" })
	c.Put(0, 0, 60, "123456")
	for _, node := range cluster.Nodes {
		node.Dial().Expect(testbed.PutCommand(0, 0, 60, "12345"), "OUT_OF_MEMORY")
	}
	cluster.Nodes[2].Dial().Put(0, 0, 60, "1234")
}
