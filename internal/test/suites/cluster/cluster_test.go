//go:build unix

// Package cluster_test runs clusters of real processes on loopback.
package cluster_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// TestMain runs more tests at once than there may be cores: they often wait for timeouts.
// With many more, a node may get no processor for as long as its cluster waits for it.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	m.Run()
}

// order runs "beanpole cluster" through a node, and requires its output.
func order(t *testing.T, through *testbed.Node, want string, args ...string) {
	t.Helper()
	if stdout, stderr, code := through.Admin(args...); code != 0 || stdout != want+"\n" {
		t.Fatalf("cluster %v exited %d, with %q and %q; want %q", args, code, stdout, stderr, want)
	}
}

// refusedOrder requires "beanpole cluster" to fail in a certain way.
func refusedOrder(t *testing.T, through *testbed.Node, wantCode int, want string, args ...string) {
	t.Helper()
	if _, stderr, code := through.Admin(args...); code != wantCode || !strings.Contains(stderr, want) {
		t.Fatalf("cluster %v exited %d, with %q; want %d and %q", args, code, stderr, wantCode, want)
	}
}

var run = testbed.ExpectRun

// refusedStart requires a server to end at its start.
func refusedStart(t *testing.T, wantCode int, want string, flags ...string) {
	t.Helper()
	run(t, wantCode, want, append([]string{"-l", "127.0.0.1", "-p", "0"}, flags...)...)
}

func expectBody(t *testing.T, c *testbed.Client, id, want string) {
	t.Helper()
	if line, body := c.Do("peek " + id); body != want {
		t.Fatalf("peek %s got %q and %.80q, want %.80q", id, line, body, want)
	}
}

func expectStat(t *testing.T, c *testbed.Client, command, key, want string) {
	t.Helper()
	if got := c.Stats(command)[key]; got != want {
		t.Fatalf("%s has %s: %s, want %s", command, key, got, want)
	}
}

var awaitStat = testbed.AwaitStat

func awaitVote(t *testing.T, n *testbed.Node) {
	t.Helper()
	testbed.Eventually(t, "node "+n.Name+" to get its vote", func() bool {
		own := n.Status()[n.Name]
		return own.Leader != "" && own.Role != "learner"
	})
}

// startWithHTTP starts a cluster, and returns each node's address for HTTP.
func startWithHTTP(t *testing.T, c *testbed.Cluster) map[*testbed.Node]string {
	t.Helper()
	sites := map[*testbed.Node]string{}
	for _, n := range c.Nodes {
		sites[n] = "127.0.0.1:" + testbed.FreePort(t)
		n.Start("--http", sites[n])
	}
	c.Start()
	return sites
}

var check = testbed.Check

// files returns all that is under a directory, by path.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) { // a running node has removed it meanwhile
			return nil
		}
		all[path] = string(data)
		return err
	}))
	return all
}
