package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/testbed"
)

const (
	upgraded = "upgraded in place"
	declined = "cannot upgrade in place"
)

// An install is a server whose program is at a path of the test's own.
type install struct {
	*testbed.Server
	t    testing.TB
	path string
}

func start(t testing.TB, flags ...string) *install {
	t.Helper()
	i := &install{t: t, path: filepath.Join(sharedDir(t), "beanpole")}
	i.put(testbed.Binary(t))
	i.Server = testbed.StartProgram(t, i.path, flags...)
	return i
}

// sharedDir returns a directory that any user may write to.
func sharedDir(t testing.TB) string {
	dir := t.TempDir()
	check(t, os.Chmod(filepath.Dir(dir), 0o711))
	check(t, os.Chmod(dir, 0o777))
	return dir
}

// put installs a copy of a program, as a package manager does.
func (i *install) put(program string) {
	i.t.Helper()
	data, err := os.ReadFile(program)
	check(i.t, err)
	i.putBytes(data)
}

func (i *install) putBytes(program []byte) {
	i.t.Helper()
	// A child that another test forks meanwhile would hold the file open for writing.
	syscall.ForkLock.RLock()
	err := os.WriteFile(i.path+".new", program, 0o755)
	syscall.ForkLock.RUnlock()
	check(i.t, err)
	check(i.t, os.Rename(i.path+".new", i.path))
}

// signal sends SIGUSR2, and returns a function that waits for one more such line in the log.
func (i *install) signal(line string) (await func()) {
	seen := strings.Count(i.Log(), line)
	i.Signal(syscall.SIGUSR2)
	return func() {
		i.t.Helper()
		testbed.Eventually(i.t, "the log to say: "+line, func() bool {
			if i.Exited() {
				i.t.Fatal("the server has exited")
			}
			return strings.Count(i.Log(), line) > seen
		})
	}
}

func (i *install) upgrade() {
	i.t.Helper()
	i.signal(upgraded)()
}

func (i *install) runsItsPath() bool {
	running, err := os.Stat(fmt.Sprintf("/proc/%d/exe", i.Pid()))
	check(i.t, err)
	installed, err := os.Stat(i.path)
	return err == nil && os.SameFile(running, installed)
}

func (i *install) descriptors() int {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", i.Pid()))
	check(i.t, err)
	return len(entries)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectReply(t testing.TB, c *testbed.Client, wantLine, wantBody string) {
	t.Helper()
	if line, body := c.Reply(); line != wantLine || body != wantBody {
		t.Fatalf("got %q and %.60q, want %q and %.60q", line, body, wantLine, wantBody)
	}
}

func expectStat(t testing.TB, c *testbed.Client, command, key, want string) {
	t.Helper()
	if got := c.Stats(command)[key]; got != want {
		t.Errorf("%s has %s: %s, want %s", command, key, got, want)
	}
}

func awaitStat(t testing.TB, c *testbed.Client, key, want string) {
	t.Helper()
	testbed.Eventually(t, "stats to have "+key+": "+want, func() bool { return c.Stats("stats")[key] == want })
}

// withAndWithoutLog runs a test with the flags for each.
func withAndWithoutLog(t *testing.T, test func(t *testing.T, flags []string)) {
	t.Helper()
	t.Parallel()
	t.Run("memory", func(t *testing.T) { t.Parallel(); test(t, []string{"--in-memory"}) })
	t.Run("log", func(t *testing.T) { t.Parallel(); test(t, []string{"-b", t.TempDir(), "-s", "65536"}) })
}
