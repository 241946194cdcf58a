package upgrade_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// startUnread starts a server whose standard error is a pipe, and fills that with lines of the audit.
func startUnread(t *testing.T, lines int) (server *testbed.Process, address string, pipe *os.File) {
	pipe, stderr, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _ = pipe.Close() })
	port := testbed.FreePort(t)
	cmd := exec.Command(testbed.Binary(t), "-l", "127.0.0.1", "-p", port, "-b", t.TempDir(), "-F")
	cmd.Stderr = stderr
	server, address = testbed.Spawn(t, cmd), "127.0.0.1:"+port
	check(t, stderr.Close())
	testbed.Eventually(t, "the server to start", func() bool {
		code, _ := testbed.Run(t, "stats", "--server", address)
		return code == 0
	})
	c := testbed.Dial(t, address)
	for range lines / 100 {
		c.Send(strings.Repeat("pause-tube default 0\r\n", 100))
		for range 100 {
			expectReply(t, c, "PAUSED", "")
		}
	}
	return server, address, pipe
}

func TestAnUnreadLogHoldsUpNeitherClientsNorAnUpgradeNorAnExit(t *testing.T) {
	t.Parallel()
	server, address, _ := startUnread(t, 2000)
	expectRun(t, []string{"upgrade", "--server", address}, 0)
	if code := server.Stop(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
}

func TestAnExitWaitsForTheLastLines(t *testing.T) {
	t.Parallel()
	server, address, pipe := startUnread(t, 2000)
	c := testbed.Dial(t, address)
	server.Signal(syscall.SIGTERM)
	_, _ = io.ReadAll(c) // until the server has stopped
	text, err := io.ReadAll(pipe)
	check(t, err)
	if lines := strings.Count(string(text), "command=pause-tube"); lines != 2000 {
		t.Errorf("the log has %d of the lines", lines)
	}
}

func TestTheNewProgramSaysWhatTheOldCouldNotLog(t *testing.T) {
	t.Parallel()
	server, address, pipe := startUnread(t, 2000)
	expectRun(t, []string{"upgrade", "--server", address}, 0)
	server.Signal(syscall.SIGTERM)
	text, err := io.ReadAll(pipe)
	check(t, err)
	if !regexp.MustCompile(`(?m)^[-\d :]+ WRN dropped lines of this log.* lines=1\d\d\d$`).Match(text) {
		t.Errorf("the log ends with %s", text[max(0, len(text)-500):])
	}
}
