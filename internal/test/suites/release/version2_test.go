//go:build unix

package release_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// This sample of format version 2 is a node's directory at feature level 2,
// under the first release's config file.
const nodeSample2 = "testdata/version2/node"

func nodeOnSample2(t *testing.T) *testbed.Node {
	n := testbed.NewCluster(t, 1, "--config", firstSamples.config()).Nodes[0]
	check(t, os.CopyFS(n.Dir, os.DirFS(nodeSample2)))
	return n
}

func TestTheSampleOfVersion2OpensWhole(t *testing.T) {
	t.Parallel()
	n := nodeOnSample2(t)
	n.Start()
	n.AwaitService()
	expectLines(t, contents(t, n.Dial()), readLines(t, nodeSample2+".txt"))
}

func TestTheFirstReleaseRefusesVersion2(t *testing.T) {
	t.Parallel()
	args := append([]string{"-l", "127.0.0.1", "-p", "0"}, nodeOnSample2(t).Args()...)
	old := testbed.Spawn(t, exec.Command(testbed.FirstRelease(t), args...))
	if code := old.Wait(); code != 1 || !strings.Contains(old.Log(), "written by a newer version") {
		t.Errorf("it exited with %d", code)
	}
}
