package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const mebibyte = 1 << 20

var largeJob = testbed.PutCommand(0, 0, 600, strings.Repeat("x", 50_000))

func startOnDisks(t *testing.T, sizes ...int) *testbed.Cluster {
	t.Helper()
	c := testbed.NewCluster(t, len(sizes))
	for i, n := range c.Nodes {
		n.Dir = filepath.Join(testbed.SmallDisk(t, sizes[i]), "data")
	}
	return c.Start()
}

// fill puts jobs until one is refused, and returns how many were taken.
func fill(t *testing.T, client *testbed.Client) (jobs int) {
	t.Helper()
	for ; jobs < 10_000; jobs++ {
		if line, _ := client.Do(largeJob); line == "OUT_OF_MEMORY" {
			return jobs
		}
	}
	t.Fatal("no put was refused")
	return jobs
}

func reserveOne(client *testbed.Client) (id string) {
	line, _ := client.Do("reserve")
	return strings.Fields(line)[1]
}

func expectNoDiskTrouble(t *testing.T, c *testbed.Cluster) {
	t.Helper()
	for _, n := range c.Nodes {
		if n.AwaitService(); strings.Contains(n.Log(), "no space left") {
			t.Errorf("node %s ran out of space: %s", n.Name, n.Log())
		}
	}
}

func TestFullDisksRefuseOnlyPuts(t *testing.T) {
	t.Parallel()
	c := startOnDisks(t, 16*mebibyte, 16*mebibyte, 16*mebibyte)
	client := c.Nodes[0].Dial()
	jobs := fill(t, client)
	if c.Nodes[0].AwaitLog("refusing puts"); jobs < 220 {
		t.Fatalf("only %d jobs fitted", jobs)
	}
	for range 2 * jobs { // together, the retries are most of the disk
		id := reserveOne(client)
		client.Put(0, 0, 600, strings.Repeat("x", 50_000))
		client.Expect("delete "+id, "DELETED")
	}
	expectNoDiskTrouble(t, c)

	for _, n := range c.Nodes {
		n.Kill()
	}
	for _, n := range c.Nodes {
		n.Start()
	}
	client = c.Start().Nodes[1].Dial()
	client.Expect(largeJob, "OUT_OF_MEMORY")
	for range jobs {
		client.Expect("delete "+reserveOne(client), "DELETED")
	}
	if again := fill(t, client); again < jobs-2 {
		t.Errorf("%d jobs fitted at first, and then %d", jobs, again)
	}
	expectNoDiskTrouble(t, c)
}

func TestTheSmallestDiskLimitsEveryNode(t *testing.T) {
	t.Parallel()
	c := startOnDisks(t, 256*mebibyte, 256*mebibyte, 8*mebibyte)
	client := c.Nodes[0].Dial()
	if jobs := fill(t, client); jobs < 105 || jobs > 121 {
		t.Errorf("%d jobs fitted", jobs)
	}
	c.Nodes[0].AwaitLog(`smallest`)
	expectNoDiskTrouble(t, c)
}

func TestANodeWaitsWhileAnotherProgramFillsItsDisk(t *testing.T) {
	t.Parallel()
	c := startOnDisks(t, 16*mebibyte, 16*mebibyte, 16*mebibyte)
	full := c.Nodes[0].Leader()
	client := full.Others()[0].Dial()
	jobs := fill(t, client)
	other := filepath.Join(filepath.Dir(full.Dir), "other")
	// The node may free some space at first, with a snapshot that it had begun.
	testbed.Eventually(t, "the pause", func() bool {
		file, err := os.OpenFile(other, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		check(t, err)
		_, _ = file.Write(make([]byte, 16*mebibyte))
		check(t, file.Close())
		client.Send(strings.Repeat("pause-tube "+strings.Repeat("t", 200)+" 0\r\n", 200))
		for range 200 {
			client.Reply()
		}
		return strings.Contains(full.Log(), "pausing this node")
	})
	for range jobs {
		client.Expect("delete "+reserveOne(client), "DELETED")
	}

	full.Restart()
	full.AwaitLog("pausing this node")
	check(t, os.Remove(other))
	full.AwaitLog("resuming this node")
	full.AwaitService()
	testbed.Eventually(t, "a put", func() bool {
		line, _ := client.Do(largeJob)
		return line != "OUT_OF_MEMORY"
	})
	expectStat(t, full.Dial(), "stats", "current-jobs-ready", "1")
}
