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

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func body(id int) string { return fmt.Sprintf("<body of job %d>%0200d", id, 0) }

type starter func(testing.TB, ...string) *testbed.Server

// filled returns a directory in which a server has stored jobs 1 to n, in small files.
func filled(t *testing.T, start starter, n int) string {
	t.Helper()
	dir := t.TempDir()
	s := start(t, "-b", dir, "-s", "4096")
	c := s.Dial()
	for id := 1; id <= n; id++ {
		c.Put(0, 0, 60, body(id))
	}
	s.Stop()
	return dir
}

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
	for id := 1; id <= n; id++ {
		if line, got := c.Do(fmt.Sprint("peek ", id)); got != want[id] {
			t.Fatalf("job %d: %s %.20q, want %.20q", id, line, got, want[id])
		}
	}
	if got := c.Stats("stats")["current-jobs-ready"]; got != strconv.Itoa(len(want)) {
		t.Errorf("%s jobs are ready, want %d", got, len(want))
	}
}

// snapshot returns the contents of a folder's files, but for those that hold no data.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "lock" || name == "reserve" {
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
