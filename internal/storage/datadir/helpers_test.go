package datadir

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var check = testbed.Check

func body(id int) string { return fmt.Sprintf("<body of job %d>%0200d", id, 0) }

type starter func(testing.TB, ...string) *testbed.Server

// filled returns a directory in which a server has stored jobs 1 to n, in small files.
func filled(t *testing.T, start starter, n int) string {
	t.Helper()
	dir := t.TempDir()
	s := start(t, "-b", dir, "-s", "4096", "-F")
	for id, reply := range pipeline(s.Dial(), n, func(id int) string { return testbed.PutCommand(0, 0, 60, body(id)) }) {
		if reply.line != fmt.Sprint("INSERTED ", id) {
			t.Fatalf("put %d got %q", id, reply.line)
		}
	}
	s.Stop()
	return dir
}

type reply struct{ line, body string }

// pipeline sends the commands for the ids 1 to n at once, and returns their replies by id.
func pipeline(c *testbed.Client, n int, command func(id int) string) map[int]reply {
	const batch = 100 // fits in a socket's buffer
	replies := map[int]reply{}
	for first := 1; first <= n; first += batch {
		var text strings.Builder
		last := min(n, first+batch-1)
		for id := first; id <= last; id++ {
			text.WriteString(command(id) + "\r\n")
		}
		c.Send(text.String())
		for id := first; id <= last; id++ {
			line, data := c.Reply()
			replies[id] = reply{line, data}
		}
	}
	return replies
}

func peek(id int) string { return fmt.Sprint("peek ", id) }

// wantJobs requires jobs 1 to n but for the absent ones, and no others.
func wantJobs(t *testing.T, c *testbed.Client, n int, absent ...int) {
	t.Helper()
	want := map[int]string{}
	for id := 1; id <= n; id++ {
		want[id] = body(id)
	}
	for _, id := range absent {
		delete(want, id)
	}
	for id, got := range pipeline(c, n, peek) {
		if got.body != want[id] {
			t.Fatalf("job %d: %s %.20q, want %.20q", id, got.line, got.body, want[id])
		}
	}
	if got := c.Stats("stats")["current-jobs-ready"]; got != strconv.Itoa(len(want)) {
		t.Errorf("%s jobs are ready, want %d", got, len(want))
	}
}

// snapshot returns the contents of a folder's files, but for those that hold no job of the queue.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "lock" || name == "reserve" || strings.HasPrefix(name, "history/") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := snapshot(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the %d files in %s are not the %d originals", len(got), dir, len(want))
	}
}

func clone(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// edit changes the file that holds a job's body, and returns its name.
func edit(t *testing.T, dir string, id int, change func(data []byte, bodyAt int)) string {
	t.Helper()
	for name, text := range snapshot(t, dir) {
		data := []byte(text)
		if at := bytes.Index(data, []byte(body(id))); at >= 0 {
			change(data, at)
			path := filepath.Join(dir, name)
			check(t, os.Chmod(path, 0o600)) // beanstalkd's are read-only
			check(t, os.WriteFile(path, data, 0o600))
			return name
		}
	}
	t.Fatalf("no file holds job %d", id)
	return ""
}

func serveCommand(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	return exec.Command(testbed.Binary(t), "-l", "127.0.0.1", "-p", "0", "-s", "4096", "-b", dir)
}

func repairCommand(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	return exec.Command(testbed.Binary(t), "repair", dir)
}

// run requires a command's exit code, and some pieces of its output.
func run(t *testing.T, cmd *exec.Cmd, code int, texts ...string) {
	t.Helper()
	p := testbed.Spawn(t, cmd)
	if got := p.Wait(); got != code {
		t.Fatalf("exited with %d, want %d", got, code)
	}
	for _, text := range texts {
		if !strings.Contains(p.Log(), text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}
