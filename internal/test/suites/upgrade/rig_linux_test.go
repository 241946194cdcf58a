package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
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
	return startProgram(t, testbed.Binary(t), flags...)
}

func startProgram(t testing.TB, program string, flags ...string) *install {
	t.Helper()
	i := &install{t: t, path: filepath.Join(sharedDir(t), "beanpole")}
	i.put(program)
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

// putWith installs the current program, with more flags, behind shell commands that run
// after all checks, when the old program is gone.
func (i *install) putWith(commands, flags string) {
	i.t.Helper()
	i.putBytes(fmt.Appendf(nil, `#!/bin/sh -e
if [ "$1" = takeover-version ]; then exec %[1]s "$@"; fi
if [ -n "$BEANPOLE_HANDOVER" ]; then :; %[2]s
fi
exec %[1]s "$@" %[3]s`, testbed.Binary(i.t), commands, flags))
}

// run runs a subcommand against the server, and requires its exit code and parts of its output.
func (i *install) run(command string, wantCode int, wants ...string) {
	i.t.Helper()
	expectRun(i.t, []string{command, "--server", i.Addr}, wantCode, wants...)
}

func expectRun(t testing.TB, args []string, wantCode int, wants ...string) {
	t.Helper()
	code, output := testbed.Run(t, args...)
	if code != wantCode || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(output, want) }) {
		t.Fatalf("%s exited with %d and said %q, want %d and %q", args[0], code, output, wantCode, wants)
	}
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

var check = testbed.Check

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

var awaitStat = testbed.AwaitStat

// withAndWithoutLog runs a test with the flags for each.
func withAndWithoutLog(t *testing.T, test func(t *testing.T, flags []string)) {
	t.Helper()
	t.Parallel()
	t.Run("memory", func(t *testing.T) { t.Parallel(); test(t, []string{"--in-memory"}) })
	t.Run("log", func(t *testing.T) { t.Parallel(); test(t, []string{"-b", t.TempDir(), "-s", "65536"}) })
}
