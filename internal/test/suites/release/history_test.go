//go:build unix

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// The release would take the command for a flush of the jobs that wait.
func TestNoErasureReachesANodeOfTheRelease(t *testing.T) {
	t.Parallel()
	nodes := startBesideRelease(t)
	c := nodes[1].Dial()
	id := c.Put(0, 0, 60, "waits")
	for _, command := range []string{"flush-tube default finished", "flush-matching default finished grep=waits"} {
		if line, _ := c.Do(command); !strings.HasPrefix(line, "UNKNOWN_COMMAND erasing finished jobs needs feature level 3") {
			t.Errorf("%s got %q", command, line)
		}
	}
	nodes[0].Dial().Expect("peek "+id, "FOUND 1 5")

	// A node with a history can still go back while the cluster has not moved on.
	c.Expect("delete "+id, "DELETED")
	c.Expect("peek-finished "+id, "FOUND 1 5")
	nodes[1].RestartAs(testbed.Released(t))
	nodes[1].AwaitService()
}

func TestTheReleasesPassOverAHistory(t *testing.T) {
	t.Parallel()
	kept := t.TempDir()
	s := testbed.Start(t, "-b", kept)
	c := s.Dial()
	c.Expect("delete "+c.Put(0, 0, 60, "done"), "DELETED")
	s.Stop()
	for _, program := range []string{testbed.Released(t), testbed.FirstRelease(t)} {
		dir := t.TempDir()
		old := testbed.StartProgram(t, program, "-b", dir)
		old.Dial().Put(0, 0, 60, "waits")
		old.Stop()
		if err := os.CopyFS(filepath.Join(dir, "history"), os.DirFS(filepath.Join(kept, "history"))); err != nil {
			t.Fatal(err)
		}
		old.Restart()
		old.Dial().Expect("peek 1", "FOUND 1 5")
	}
}
