//go:build unix

package release_test

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const keyRules = `
[[tube]]
match = "ordered"
group_by = "customer"
ordered = true

[[tube]]
match = "unique"
unique = true

[[tube]]
match = "by-id"
unique_by = "id"
`

// putTo returns the id that a put is answered with.
func putTo(c *testbed.Client, tube, body string) string {
	c.Expect("use "+tube, "USING "+tube)
	return c.Put(0, 0, forever, body)
}

func dispatched(uuid int) string {
	return fmt.Sprintf(`{"uuid":"%d","displayName":"A","job":"A@b","maxTries":null}`, uuid)
}

func expectID(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s got the id %s, want %s", what, got, want)
	}
}

// putByReleasedKeys leaves the jobs 1 to 5, and expects the release's answers.
func putByReleasedKeys(t *testing.T, c *testbed.Client) {
	t.Helper()
	putTo(c, "ordered", `{"customer":"42"}`)
	putTo(c, "ordered", `{"customer":42}`)
	expectStats(t, c, "describe-group ordered 42", map[string]string{"ready": "1"})
	putTo(c, "unique", dispatched(1))
	expectID(t, "a second dispatch", putTo(c, "unique", dispatched(2)), "4")
	putTo(c, "by-id", `{"class":"A","args":[],"id":1}`)
	c.Do("peek 5")
	expectID(t, "a job of another class, after a peek", putTo(c, "by-id", `{"class":"B","args":[],"id":1}`), "5")
	expectStats(t, c, "count-jobs by-id ready class=A", map[string]string{"count": "0"})
}

// expectCurrentKeys follows putByReleasedKeys, and adds the jobs 6 and 7.
func expectCurrentKeys(t *testing.T, c *testbed.Client) {
	t.Helper()
	testbed.Eventually(t, "the two groups to become one", func() bool {
		_, group := c.Do("describe-group ordered 42") // there is none while its jobs lack keys
		return strings.Contains(group, "\nready: 2\n")
	})
	c.Expect("delete 4", "DELETED")
	expectID(t, "a third dispatch", putTo(c, "unique", dispatched(3)), "3")
	expectID(t, "a job of another class", putTo(c, "by-id", `{"class":"B","args":[],"id":1}`), "6")
	expectStats(t, c, "count-jobs by-id ready class=A", map[string]string{"count": "1"})
	c.Do("peek 3")
	expectID(t, "a copy of a peeked job", putTo(c, "unique", dispatched(1)), "7")
	c.Expect("watch ordered", "WATCHING 2")
	expectReserved(t, c, "reserve-with-timeout 5", `{"customer":"42"}`)
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
}

func TestKeysChangeOnceTheLastNodeIsUpgraded(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t, 3, "--config", testbed.File(t, "keys.toml", keyRules))
	old := cluster.Nodes[0]
	old.StartAs(testbed.Released(t))
	cluster.Start()
	c := cluster.Nodes[1].Dial()
	testbed.Eventually(t, "the rules to be in force", func() bool {
		line, _ := c.Do("stats-tube ordered")
		return line != "NOT_FOUND"
	})
	putByReleasedKeys(t, c)
	expectStats(t, old.Dial(), "stats", map[string]string{"current-jobs-ready": "5"})

	old.Stop()
	old.RestartAs(testbed.Binary(t))
	for _, n := range cluster.Nodes {
		n.AwaitService()
	}
	expectCurrentKeys(t, old.Dial())
	for _, n := range cluster.Nodes {
		expectStats(t, n.Dial(), "stats", map[string]string{"current-jobs-ready": "5", "current-jobs-reserved": "1"})
	}
}
