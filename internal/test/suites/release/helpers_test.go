//go:build unix

package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"beanpole/internal/test/testbed"
)

var check = testbed.Check

// expectStats requires some of a command's keys to have certain values.
func expectStats(t *testing.T, c *testbed.Client, command string, want map[string]string) {
	t.Helper()
	got := c.Stats(command)
	for key, value := range want {
		if got[key] != value {
			t.Fatalf("%s has %s: %s, want %s", command, key, got[key], value)
		}
	}
}

func awaitStat(t *testing.T, c *testbed.Client, command, key, want string) {
	t.Helper()
	testbed.Eventually(t, command+" to have "+key+": "+want, func() bool { return c.Stats(command)[key] == want })
}

// expectReserved sends a command that must reserve a certain body, and returns the job's id.
func expectReserved(t *testing.T, c *testbed.Client, command, want string) (id string) {
	t.Helper()
	line, body := c.Do(command)
	if !strings.HasPrefix(line, "RESERVED ") || body != want {
		t.Fatalf("%s got %q and %q, want the job %q", command, line, body, want)
	}
	return strings.Fields(line)[1]
}

// list returns the entries of a command's reply.
func list[Entry any](t *testing.T, c *testbed.Client, command string) (entries []Entry) {
	t.Helper()
	line, body := c.Do(command)
	if !strings.HasPrefix(line, "OK ") {
		t.Fatalf("%s got %q", command, line)
	}
	check(t, yaml.Unmarshal([]byte(body), &entries))
	return entries
}

// run runs a command to its end, and returns its exit code and its two outputs.
func run(t *testing.T, cmd *exec.Cmd) (code int, stdout, stderr string) {
	t.Helper()
	var out strings.Builder
	cmd.Stdout = &out
	p := testbed.Spawn(quiet{t}, cmd)
	code = p.Wait()
	return code, out.String(), p.Log()
}

// quiet keeps the output of a command that has ended out of a failed test's log.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}

// mustRun requires a program to succeed, and returns its standard output.
func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	code, stdout, stderr := run(t, exec.Command(program, args...))
	if code != 0 {
		t.Fatalf("%v exited %d: %s", args, code, stderr)
	}
	return stdout
}

// socketPath returns a path that is short enough for a unix socket.
func socketPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "socket") //nolint:usetesting // The path of t.TempDir can be too long.
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "socket")
}

// newestFile returns the last name that matches a pattern, or "".
func newestFile(t *testing.T, pattern string) string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	check(t, err)
	return slices.Max(append(names, ""))
}

func readLines(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func writeLines(t *testing.T, path string, lines []string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

// without returns the lines that are not among the others.
func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
