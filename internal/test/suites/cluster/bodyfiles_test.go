//go:build unix

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const filedJobs = 300

var smallCache = []string{"--body-cache", "64kB", "-s", "65536"}

func filedBody(id int) string { return fmt.Sprintf("<%d>%s", id, strings.Repeat("x", 4000)) }

func putFiledJobs(c *testbed.Client) {
	for id := 1; id <= filedJobs; id++ {
		c.Send(testbed.PutCommand(0, 0, 600, filedBody(id)) + "\r\n")
	}
	for range filedJobs {
		c.Reply()
	}
}

// expectFiledJobs sends all its commands at once. A reply that waits for the disk must not be overtaken.
func expectFiledJobs(t *testing.T, c *testbed.Client) {
	t.Helper()
	for id := 1; id <= filedJobs; id++ {
		c.Send(strings.Repeat("touch 0\r\n", max(0, 1-id%20)) + "peek " + strconv.Itoa(id) + "\r\n")
	}
	for id := 1; id <= filedJobs; id++ {
		if id%20 == 0 {
			c.Reply()
		}
		if line, body := c.Reply(); body != filedBody(id) {
			t.Fatalf("the peek at job %d got %q and %.10q", id, line, body)
		}
	}
}

func awaitBodiesOutOfMemory(t *testing.T, site string) {
	t.Helper()
	testbed.Eventually(t, "most bodies to be only on disk", func() bool {
		series := testbed.Metrics(t, site)
		return series["beanpole_body_cache_absent_jobs"] > filedJobs*2/3 && series["beanpole_body_cache_bytes"] <= 64000
	})
}

func TestANodeServesABacklogFromItsFiles(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3, smallCache...)
	sites := startWithHTTP(t, c)
	n := c.Nodes[0]
	n.AwaitLog("feature level has risen")
	client := n.Dial()
	putFiledJobs(client)
	awaitBodiesOutOfMemory(t, sites[n])
	expectFiledJobs(t, client)
	expectStat(t, client, "count-jobs default grep=<17", "count", "11")

	snapshots, err := filepath.Glob(filepath.Join(n.Dir, "cluster", "*.snap"))
	check(t, err)
	for _, path := range snapshots {
		if data, _ := os.ReadFile(path); len(data) > 100*filedJobs { // it may have been removed
			t.Errorf("a snapshot has %d bytes", len(data))
		}
	}

	backup, restored, exported := filepath.Join(t.TempDir(), "backup"), t.TempDir(), t.TempDir()
	run(t, 0, "", "backup", backup, "--server", client.RemoteAddr().String())
	run(t, 0, "", "restore", backup, restored)
	expectFiledJobs(t, testbed.Start(t, "-b", restored).Dial())

	n.Kill()
	run(t, 0, "exported 300 jobs", "cluster", "export", n.Dir, exported)
	expectFiledJobs(t, testbed.Start(t, "-b", exported).Dial())

	n.Start("--http", sites[n], "--body-cache", "0")
	n.AwaitService()
	if held := testbed.Metrics(t, sites[n])["beanpole_memory_bytes"]; held < 4000*filedJobs {
		t.Errorf("a node that is to keep all bodies holds %v bytes", held)
	}
	n.Kill()
	n.Start()
	n.AwaitService()
	client = n.Dial()
	client.Expect("flush-matching default grep=<29", "FLUSHED 11")
	for id := 1; id < 29; id++ {
		if _, body := client.Do("reserve"); body != filedBody(id) {
			t.Fatalf("the worker got %.10q for job %d", body, id)
		}
		expectStat(t, client, "stats-job "+strconv.Itoa(id), "reserves", "1")
	}
	client.Expect("delete 100", "DELETED")
	for _, other := range n.Others() { // its history had to read the body
		client := other.Dial()
		testbed.Eventually(t, "the history to have the body", func() bool {
			_, body := client.Do("peek-finished 100")
			return body == filedBody(100)
		})
	}
}

func TestASeedsBodiesGoStraightToFiles(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3, smallCache...)
	single := testbed.Start(t, "-b", c.Nodes[1].Dir, "-f0")
	putFiledJobs(single.Dial())
	single.Kill()
	for n, site := range startWithHTTP(t, c) {
		awaitBodiesOutOfMemory(t, site)
		if expectFiledJobs(t, n.Dial()); strings.Contains(n.Log(), "feature level has risen") {
			t.Errorf("node %s began at a level at which all bodies are in memory", n.Name)
		}
	}
}

func TestABacklogOfTheLatestReleaseLeavesMemoryWhenTheLevelRises(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3, "-s", "65536")
	for _, n := range c.Nodes {
		n.StartAs(testbed.Released(t))
	}
	putFiledJobs(c.Start().Nodes[0].Dial())
	sites := map[*testbed.Node]string{}
	for i, n := range c.Nodes {
		for _, upgraded := range c.Nodes[:i] {
			if found, _ := filepath.Glob(filepath.Join(upgraded.Dir, "cluster", "*.bodies")); len(found) > 0 {
				t.Fatalf("node %s could not go back: it has %v", upgraded.Name, found)
			}
		}
		n.Stop()
		sites[n] = "127.0.0.1:" + testbed.FreePort(t)
		n.StartAs(testbed.Binary(t), "--http", sites[n], "--body-cache", "64kB")
		n.AwaitService()
	}
	for n, site := range sites {
		awaitBodiesOutOfMemory(t, site)
		expectFiledJobs(t, n.Dial())
	}
}

func TestAnIdleNodeShowsLittleMemoryAsUsed(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 1, "--max-memory", "256MiB")
	if used := testbed.Metrics(t, startWithHTTP(t, c)[c.Nodes[0]])["beanpole_memory_bytes"]; used == 0 || used > 4<<20 {
		t.Errorf("it shows %v bytes", used)
	}
}
