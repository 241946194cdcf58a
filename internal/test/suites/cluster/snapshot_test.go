//go:build unix

package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAFollowerCatchesUpThoughTheLeadersSnapshotIsDamaged(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3, "-s", "65536").Nodes[0].Leader()
	behind, client := leader.Others()[0], leader.Dial()
	behind.Kill()
	body := strings.Repeat("x", 60000)
	for range 5 {
		client.Put(0, 0, 60, body)
	}
	var snapshot string
	var data []byte
	testbed.Eventually(t, "a snapshot to replace the log", func() bool {
		filed, err := filepath.Glob(filepath.Join(leader.Dir, "cluster", "*.bodies"))
		check(t, err)
		stored := 0
		for _, path := range filed {
			bodies, err := os.ReadFile(path)
			check(t, err)
			stored += len(bodies)
		}
		names, err := filepath.Glob(filepath.Join(leader.Dir, "cluster", "*.snap"))
		check(t, err)
		snapshot = names[0]
		data, err = os.ReadFile(snapshot)
		return err == nil && len(names) == 1 && stored+len(data) > 4*len(body)
	})
	data[len(data)/2] ^= 1
	check(t, os.WriteFile(snapshot, data, 0o600))

	behind.Restart()
	behind.AwaitService()
	expectBody(t, behind.Dial(), "5", body)
	leader.AwaitLog("writing a new one")
}
