//go:build unix

package release_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var writeSample3 = flag.Bool("write-version3", false, "write the node of testdata/version3 anew; never once level 3 is released")

// This sample is a node's directory at feature level 3. It has what that level adds twice:
// in its snapshot and its files of bodies, and in the entries after them.
const sample3 sampleSet = "testdata/version3"

const longLaravelJob = `{"uuid":"1","displayName":"Long","job":"Long@fire","maxTries":null,"timeout":3600,"data":{}}`

func nodeOnSample3(t *testing.T) *testbed.Node {
	n := testbed.NewCluster(t, 1, "--config", sample3.config()).Nodes[0]
	sample3.copy(t, "node", n.Dir)
	return n
}

func TestTheSampleOfLevel3OpensWhole(t *testing.T) {
	t.Parallel()
	if *writeSample3 {
		writeNodeOfLevel3(t)
	}
	n := nodeOnSample3(t)
	if newestFile(t, filepath.Join(n.Dir, "cluster", "*.bodies")) == "" {
		t.Error("the sample has no file of bodies")
	}
	n.Start()
	n.AwaitService()
	c := n.Dial()
	expectLines(t, contents(t, c), readLines(t, sample3.path("node.txt")))
	for _, half := range []string{"early", "late"} {
		expectStats(t, c, "describe-tube paused-"+half, map[string]string{"pause": strconv.Itoa(forever), "total-jobs": "1"})
		expectStats(t, c, "describe-group app.mail "+half, map[string]string{"pause": strconv.Itoa(forever)})
	}
	for _, tube := range []string{"held", "tenant-early", "tenant-late"} {
		id := jobs(t, c, tube)[0]["id"]
		c.Do("reserve-job " + id)
		if left, err := strconv.Atoi(c.Stats("stats-job " + id)["time-left"]); err != nil || left < 3000 {
			t.Errorf("a job of %s is held for %d seconds (%v)", tube, left, err)
		}
	}
}

func TestTheLatestReleaseRefusesLevel3(t *testing.T) {
	t.Parallel()
	n := testbed.NewCluster(t, 1).Nodes[0]
	sample3.copy(t, "node", n.Dir)
	old := testbed.Spawn(t, exec.Command(testbed.Released(t), append([]string{"-l", "127.0.0.1", "-p", "0"}, n.Args()...)...))
	if code := old.Wait(); code != 1 || !strings.Contains(old.Log(), "newer version") {
		t.Errorf("it exited with %d: %s", code, old.Log())
	}
}

func writeNodeOfLevel3(t *testing.T) {
	n := testbed.NewCluster(t, 1, "-s", "4096", "--config", sample3.config()).Nodes[0]
	n.Start()
	n.AwaitService()
	c := n.Dial()
	put := func(tube, body string) string {
		c.Expect("use "+tube, "USING "+tube)
		return c.Put(0, 0, 5, body)
	}
	fill := func(half string) {
		worker, last := n.Dial(), "default"
		for _, tube := range []string{"round-a", "round-b", "round-a"} {
			worker.Expect("watch "+tube, "WATCHING 2")
			worker.Expect("ignore "+last, "WATCHING 1")
			worker.Expect("reserve-with-timeout 0", "TIMED_OUT")
			last = tube
		}
		c.Expect("delete "+put("paused-"+half, "leaves a record"), "DELETED")
		c.Expect("set-pause paused-"+half+" "+strconv.Itoa(forever), "PAUSED")
		put("held", half)
		put("tenant-"+half, longLaravelJob)
		put("app.mail", `{"data":{"id":1},"customer":"`+half+`"}`)
		put("app.mail", `{"data":{"id":"`+half+`"},"customer":"`+half+`"}`)
		c.Expect("pause-group app.mail "+strconv.Itoa(forever)+" "+half, "PAUSED")
	}
	testbed.Eventually(t, "the policies", func() bool { return c.Stats("stats")["current-tubes"] == "4" })
	fill("early")
	snapshots := filepath.Join(n.Dir, "cluster", "*.snap")
	for range 2 { // the first may have begun too early, and counts only once the second has
		before := newestFile(t, snapshots)
		testbed.Eventually(t, "a snapshot", func() bool {
			c.Expect("delete "+put("default", strings.Repeat("x", 2000)), "DELETED")
			return newestFile(t, snapshots) > before
		})
	}
	fill("late")
	n.Kill()
	check(t, os.RemoveAll(sample3.path("node")))
	keepSample(t, sample3.path("node"), n.Dir)

	n = nodeOnSample3(t)
	n.Start()
	n.AwaitService()
	writeLines(t, sample3.path("node.txt"), contents(t, n.Dial()))
}
