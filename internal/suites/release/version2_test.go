//go:build unix

package release_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/testbed"
)

// This sample of format version 2 is a node's directory at feature level 2.
const nodeSample2 = "testdata/version2/node"

var writeSample2 = flag.Bool("write-version2", false, "have this build write the sample of version 2, which must not exist")

func nodeOnSample2(t *testing.T) *testbed.Node {
	n := testbed.NewCluster(t, 1, "--config", sampleConfig).Nodes[0]
	check(t, os.CopyFS(n.Dir, os.DirFS(nodeSample2)))
	return n
}

func contentsOfSample2(t *testing.T) []string {
	n := nodeOnSample2(t)
	n.Start()
	n.AwaitService()
	return contents(t, n.Dial())
}

func TestWriteTheSampleOfVersion2(t *testing.T) {
	if !*writeSample2 {
		t.Skip("it runs only with -write-version2")
	}
	config := configWithExtraSchedule(t)
	n := testbed.StartCluster(t, 1, "-s", "4096", "--config", config).Nodes[0]
	n.AwaitLog("feature level has risen")
	playHistory(t, n.Server, config, filepath.Join(n.Dir, "cluster", "*.snap"))
	n.Kill()
	keepSample(t, nodeSample2, n.Dir)
	writeLines(t, nodeSample2+".txt", contentsOfSample2(t))
}

func TestTheSampleOfVersion2OpensWhole(t *testing.T) {
	t.Parallel()
	if got, want := contentsOfSample2(t), readLines(t, nodeSample2+".txt"); !slices.Equal(got, want) {
		t.Errorf("the sample lacks\n%s\nand has instead\n%s", strings.Join(without(want, got), "\n"), strings.Join(without(got, want), "\n"))
	}
}

func TestTheFirstReleaseRefusesVersion2(t *testing.T) {
	t.Parallel()
	args := append([]string{"-l", "127.0.0.1", "-p", "0"}, nodeOnSample2(t).Args()...)
	old := testbed.Spawn(t, exec.Command(testbed.Released(t), args...))
	if code := old.Wait(); code != 1 || !strings.Contains(old.Log(), "written by a newer version") {
		t.Errorf("it exited with %d", code)
	}
}
