//go:build unix

package cluster_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// The released nodes' hosts have a zone that the upgraded nodes' hosts lack.
func TestNodesReplayAndFollowAZoneThatTheirHostsLack(t *testing.T) {
	released := testbed.Released(t)
	rules := testbed.File(t, "b.toml", "[[schedule]]\nname = 'beat'\ncron = '@every 1s'\ntimezone = 'Office'\ntube = 'default'\n")
	t.Setenv("ZONEINFO", zoneDirectory(t, "Office"))
	c := testbed.NewCluster(t, 3)
	for _, n := range c.Nodes {
		n.StartAs(released, "--config", rules)
	}
	followers := c.Start().Nodes[0].Leader().Others()
	work := func(n *testbed.Node, id int) {
		worker := n.Dial()
		worker.Expect("reserve", fmt.Sprintf("RESERVED %d 0", id))
		worker.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
	work(followers[0], 1)

	t.Setenv("ZONEINFO", "")
	if err := os.WriteFile(rules, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	followers[0].RestartAs(testbed.Binary(t))
	followers[0].AwaitService()
	work(followers[0], 2)
	work(followers[0], 3)
}

// zoneDirectory returns a zone database in which Berlin's zone has another name.
func zoneDirectory(t *testing.T, name string) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer zones.Close()
	data, err := fs.ReadFile(zones, "Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(testbed.File(t, name, string(data)))
}

func TestNodesOfBothReleasesStoreAScheduleAlike(t *testing.T) {
	t.Parallel()
	// Read without its mark, this would run only on a day that is not among the next two.
	weekday := time.Now().UTC().AddDate(0, 0, 4).Weekday()
	rules := testbed.File(t, "b.toml", fmt.Sprintf("[[schedule]]\nname = 'n'\ncron = '0 6 20,* * %d'\ntube = 't'\n", weekday))
	c := testbed.NewCluster(t, 3)
	released, current := c.Nodes[0], c.Nodes[1]
	released.StartAs(testbed.Released(t))
	current.Start("--config", rules)
	c.Start()
	order(t, current, "leader "+current.Name, "transfer", current.Name)
	current.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "the released node to run the schedule daily", func() bool {
		_, list := released.Dial().Do("list-schedules")
		_, next, _ := strings.Cut(list, "next: ")
		next, _, _ = strings.Cut(next, "\n")
		at, err := time.Parse(time.RFC3339, strings.Trim(next, `"`))
		return err == nil && time.Until(at) <= 24*time.Hour
	})
}
