//go:build unix

package worker_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// startHolder runs a script for one job. The script's processes inherit a pipe, which
// ends once they and the worker are all gone.
func startHolder(t *testing.T, script string) (w *testbed.Process, dir string, pipe *os.File) {
	t.Helper()
	s := testbed.Start(t)
	s.Dial().Put(0, 0, 60, "one")
	pipe, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pipe.Close() })
	cmd := exec.Command(testbed.Binary(t), "work", "default", "--server", s.Addr, "--", testbed.Program(t, "sh"), "-c", script)
	cmd.Dir, cmd.Stdout, cmd.SysProcAttr = t.TempDir(), output, &syscall.SysProcAttr{Setpgid: true}
	w = testbed.Spawn(t, cmd)
	_ = output.Close()
	_ = pipe.SetReadDeadline(time.Now().Add(10 * time.Second))
	return w, cmd.Dir, pipe
}

func TestKillingTheWorkerKillsItsCommandAndTheChildren(t *testing.T) {
	for name, sign := range map[string]int{"the process": 1, "its group": -1} {
		w, _, pipe := startHolder(t, "exec 2>&-; sleep 20 & sleep 0.2; echo; wait")
		if _, err := pipe.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		if err := syscall.Kill(sign*w.Pid(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(pipe); err != nil {
			t.Errorf("after a SIGKILL to %s, the command runs on: %v", name, err)
		}
	}
}

func TestWhatAFinishedCommandLeftBehindIsSpared(t *testing.T) {
	w, dir, pipe := startHolder(t, "exec 2>&-; for _ in $(seq 200); do [ -e go ] && echo spared && break; sleep 0.05; done &")
	w.AwaitLog("deleted")
	w.Stop() // it waits for its watchdog
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := io.ReadAll(pipe); string(output) != "spared\n" {
		t.Errorf("got %q (%v)", output, err)
	}
}
