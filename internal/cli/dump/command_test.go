//go:build unix

package dump_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAnInterruptedDumpLeavesNoFile(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	dir := t.TempDir()
	files := func() []string {
		names, _ := filepath.Glob(filepath.Join(dir, "*"))
		return names
	}
	p := testbed.Spawn(t, exec.Command(testbed.Binary(t), "dump", "--server", silent.Addr().String(), filepath.Join(dir, "jobs")))
	testbed.Eventually(t, "the dump to begin", func() bool { return len(files()) > 0 })
	p.Signal(os.Interrupt)
	if code := p.Wait(); code != 1 || len(files()) > 0 || !strings.Contains(p.Log(), "interrupt") {
		t.Errorf("it exited %d after %q, and left %q", code, p.Log(), files())
	}
}
