package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Run runs beanpole to its end, and returns its exit code and both its outputs.
func Run(t testing.TB, args ...string) (code int, output string) {
	t.Helper()
	p := Spawn(t, exec.Command(Binary(t), args...))
	code = p.Wait()
	return code, p.Log()
}

// TempFile returns the path of a new file that holds the text.
func TempFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
