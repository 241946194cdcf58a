//go:build unix

package process_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// atHome has a command run with a home of the test's own, and no other place for its state.
func atHome(home string, cmd *exec.Cmd) *exec.Cmd {
	wrapped := exec.Command("env", append([]string{"-u", "STATE_DIRECTORY", "-u", "XDG_STATE_HOME", "HOME=" + home}, cmd.Args...)...)
	wrapped.ExtraFiles = cmd.ExtraFiles
	return wrapped
}

func TestJobsOutliveTheProcessUnlessTheUserSaysOtherwise(t *testing.T) {
	alias := filepath.Join(t.TempDir(), "beanstalkd")
	if err := os.Symlink(testbed.Binary(t), alias); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		server *testbed.Server
		want   string
	}{
		{testbed.Start(t), "FOUND 1 4"},
		{testbed.Start(t, "--in-memory"), "NOT_FOUND"},
		{testbed.StartProgram(t, alias), "NOT_FOUND"},
	} {
		c.server.Dial().Put(0, 0, 60, "kept")
		c.server.Restart()
		c.server.Dial().Expect("peek 1", c.want)
	}
}

func TestEachPortHasADirectory(t *testing.T) {
	home, port := t.TempDir(), testbed.FreePort(t)
	first, _ := serve(t, atHome(home, command(t, "-p", port)))
	first.AwaitLog(`"dir":"` + home + "/.local/state/beanpole/" + port + `"`)
	serve(t, atHome(home, command(t, "-p", testbed.FreePort(t))))

	serve(t, atHome(home, command(t)))
	wantExit(t, testbed.Spawn(t, atHome(home, command(t))), 10, "-b DIR, or do without one with --in-memory")
}

func TestAHomeThatCannotBeWrittenToIsAnError(t *testing.T) {
	home := testbed.File(t, "home", "")
	wantExit(t, testbed.Spawn(t, atHome(home, command(t))), 1, "-b DIR, or do without one with --in-memory")
}

func TestASocketFromSystemdNamesTheDirectoryThroughAnUpgrade(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs an upgrade in place")
	}
	home := t.TempDir()
	socket, address := listening(t, "tcp", "127.0.0.1:0")
	_, port, _ := net.SplitHostPort(address)
	p, _ := serve(t, atHome(home, activated(t, socket)))
	p.AwaitLog("/beanpole/" + port + `"`)
	c := testbed.Dial(t, address)
	c.Put(0, 0, 60, "before")
	p.Signal(syscall.SIGUSR2)
	p.AwaitLog("upgraded in place")
	c.Put(0, 0, 60, "after")
	p.Kill()

	serve(t, atHome(home, activated(t, socket)))
	wantStats(t, testbed.Dial(t, address), "stats", "current-jobs-ready: 2")
}

func TestTheOtherCommandsCanShareTheServersVariables(t *testing.T) {
	issued := testbed.NewAuthority(t).Issue("server")
	t.Setenv("BEANPOLE_TLS_LISTEN", "127.0.0.1:0")
	t.Setenv("BEANPOLE_TLS_CERT", issued.Cert)
	t.Setenv("BEANPOLE_TLS_KEY", issued.Key)
	t.Setenv("BEANPOLE_MAX_JOB_SIZE", "1KiB")
	t.Setenv("BEANPOLE_VERSION", "1") // as build scripts set it
	s := testbed.Start(t)
	s.AwaitLog("tls:127.0.0.1:")
	wantStats(t, s.Dial(), "stats", "max-job-size: 1024")
	if code, output := testbed.Run(t, "stats", "--server", s.Addr); code != 0 {
		t.Errorf("the image's health check would fail: %s", output)
	}
}
