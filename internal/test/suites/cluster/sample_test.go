//go:build unix

package cluster_test

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// testdata/version1 is what a cluster of one node left in format 1, and
// must never be written again.
//
// Its snapshot has jobs 1 to 6, a policy, a schedule and a paused tube. One client
// holds job 5, one waits in a reserve, and one may put only to the tube guest. The
// entries after it are of every kind, with every kind of input, and build on all that.
var sampleJobs = map[int]string{
	// The body, then sampleKeys.
	1:  "early beat: beats ready 1024 0 60 0 0 0 0 0",
	2:  "ready: old ready 7 0 4000000000 0 0 0 0 0",
	3:  "delayed: old delayed 8 4000000000 4000000000 0 0 0 0 0",
	4:  "buried: old buried 9 0 4000000000 2 0 1 1 0",
	5:  "held: old buried 13 0 4000000000 1 0 0 1 0",
	6:  "letter: failed ready 12 0 4000000000 2 0 2 0 0", // put twice to a unique tube
	7:  "awaited: later ready 10 0 4000000000 1 0 0 0 0",
	8:  "allowed: guest ready 10 0 4000000000 0 0 0 0 0", // the client's next put was denied
	9:  "late beat: beats ready 1024 0 60 0 0 0 0 0",     // from a schedule that a reload added
	10: "permitted: old ready 10 0 4000000000 0 0 0 0 0", // by that reload
	12: "kicked: new ready 14 4000000000 4000000000 0 0 0 0 1",
	13: "kicked by id: new ready 15 4000000000 4000000000 0 0 0 0 1",
	14: "moved: there ready 10 0 4000000000 0 0 0 0 0",
	15: "swept: there ready 10 0 4000000000 0 0 0 0 0",
	17: "timed out: new ready 16 0 1 1 1 0 0 0",
	18: "released: new delayed 17 4000000000 4000000000 1 0 1 0 0",
	19: "evicted: new ready 10 0 4000000000 1 0 0 0 0",
	20: "last: new ready 10 0 4000000000 0 0 0 0 0",
}

const sampleKeys = "tube state pri delay ttr reserves timeouts releases buries kicks"

func TestVersion1Opens(t *testing.T) {
	t.Parallel()
	n := testbed.NewCluster(t, 1).Nodes[0]
	check(t, os.CopyFS(n.Dir, os.DirFS("testdata/version1")))
	exported := filepath.Join(t.TempDir(), "new")
	run(t, 0, "exported 18 jobs", "cluster", "export", n.Dir, exported)
	expectSample(t, testbed.Start(t, "-b", exported).Dial())

	n.Start()
	n.AwaitService()
	client := n.Dial()
	for key, want := range map[string]string{"cmd-put": "20", "cmd-touch": "1", "cmd-watch": "3", "cmd-ignore": "3", "total-jobs": "20"} {
		expectStat(t, client, "stats", key, want)
	}
	expectSample(t, client)
	if got := n.Status()["a"].Address; got != "localhost:33771" {
		t.Errorf("the node's address is %s, not the one that it was changed to", got)
	}
}

func expectSample(t *testing.T, client *testbed.Client) {
	t.Helper()
	jobs := map[int]string{}
	for id := 1; id <= 20; id++ {
		if line, body := client.Do("peek " + strconv.Itoa(id)); line != "NOT_FOUND" {
			jobs[id] = body + ":"
			stats := client.Stats("stats-job " + strconv.Itoa(id))
			for key := range strings.FieldsSeq(sampleKeys) {
				jobs[id] += " " + stats[key]
			}
		}
	}
	if !maps.Equal(jobs, sampleJobs) {
		t.Fatalf("the sample holds\n%v, want\n%v", jobs, sampleJobs)
	}
	expectStat(t, client, "describe-job 6", "origin", "mail")
	expectStat(t, client, "stats-tube old", "pause", "4000000000")
	expectStat(t, client, "stats-tube new", "pause", "4000000000")
	client.Expect(testbed.PutCommand(0, 0, 60, "next"), "INSERTED 21")
}
