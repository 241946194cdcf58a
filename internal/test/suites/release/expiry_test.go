//go:build unix

package release_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// serveAndBury has this build write a log under a policy. Its one job waits, and is then buried.
func serveAndBury(t *testing.T, policy string) (server *testbed.Server, dir string) {
	dir = t.TempDir()
	server = testbed.Start(t, "-b", dir, "--config", testbed.File(t, "beanpole.toml", "[[tube]]\nmatch = '*'\n"+policy))
	c := server.Dial()
	c.Put(0, 0, 60, `{"id":1}`)
	c.Expect("bury "+expectReserved(t, c, "reserve", `{"id":1}`)+" 0", "BURIED")
	return server, dir
}

func logFiles(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		if !entry.IsDir() {
			files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
			check(t, err)
		}
	}
	return files
}

func TestTheFirstReleaseOpensALogWithoutKeysOrExpiry(t *testing.T) {
	t.Parallel()
	server, dir := serveAndBury(t, "concurrency = 2")
	server.Stop()
	expectStats(t, testbed.StartProgram(t, testbed.FirstRelease(t), "-b", dir).Dial(), "stats-job 1", map[string]string{"state": "buried"})
}

func TestTheFirstReleaseRefusesALogWithJobsThatExpireButTakesItsDump(t *testing.T) {
	t.Parallel()
	server, dir := serveAndBury(t, "expire_after = '1d'")
	dump := testbed.File(t, "jobs.jsonl", mustRun(t, testbed.Binary(t), "dump", "--server", server.Addr))
	server.Stop()

	before := logFiles(t, dir)
	for _, args := range [][]string{{"-l", "127.0.0.1", "-p", "0", "-b", dir}, {"repair", dir}} {
		code, _, stderr := run(t, exec.Command(testbed.FirstRelease(t), args...))
		if code != 1 || !strings.Contains(stderr, "written by a newer version") {
			t.Errorf("%v exited with %d: %s", args, code, stderr)
		}
		if !maps.EqualFunc(before, logFiles(t, dir), bytes.Equal) {
			t.Errorf("%v changed the directory", args)
		}
	}

	old := testbed.StartProgram(t, testbed.FirstRelease(t), "-b", t.TempDir())
	mustRun(t, testbed.FirstRelease(t), "load", "--server", old.Addr, dump)
	expectStats(t, old.Dial(), "stats-job 1", map[string]string{"state": "buried"})
}

func TestTheLatestReleaseRefusesALogWithKeys(t *testing.T) {
	t.Parallel()
	server, dir := serveAndBury(t, "group_by = 'id'\nordered = true")
	server.Stop()
	before := logFiles(t, dir)
	code, _, stderr := run(t, exec.Command(testbed.Released(t), "-l", "127.0.0.1", "-p", "0", "-b", dir))
	if code != 1 || !strings.Contains(stderr, "written by a newer version") || !maps.EqualFunc(before, logFiles(t, dir), bytes.Equal) {
		t.Errorf("it exited with %d, and may have changed the directory: %s", code, stderr)
	}
}
