package process_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestFlagsAsAComposeFilePassesThem(t *testing.T) {
	dir := t.TempDir()
	s := testbed.Start(t, "-b "+dir, "-z 1048576", "-f 1d")
	s.AwaitLog("fsync every 24h")
	wantStats(t, s.Dial(), "stats", "max-job-size: 1048576")
	if code, output := testbed.Run(t, "put", "--server "+s.Addr, "--delay 2d12h", "t", "--", "--ttr 5"); code != 0 {
		t.Fatal(output)
	}
	s.Kill()
	c := testbed.Start(t, "-b", dir).Dial()
	c.Expect("peek 1", "FOUND 1 7")
	wantStats(t, c, "stats-job 1", "delay: 216000", "ttr: 60")
}

func TestJobsThatTheFirstReleaseKeptBehindASpaceAreFound(t *testing.T) {
	workingDir := t.TempDir()
	start := func(program string) (*testbed.Process, *testbed.Client) {
		cmd := exec.Command(program, "-l", "127.0.0.1", "-p", "0", "-b volume")
		cmd.Dir = workingDir
		p, address := serve(t, cmd)
		return p, testbed.Dial(t, address)
	}
	p, c := start(testbed.FirstRelease(t))
	c.Put(0, 0, 60, "kept")
	p.Stop()
	p, c = start(testbed.Binary(t))
	c.Expect("peek 1", "FOUND 1 4")
	p.AwaitLog("starts with a space")
}

func TestEmptyValues(t *testing.T) {
	wantExit(t, spawn(t, "-u", ""), 5, "-u is empty")
	wantExit(t, spawn(t, "--http", "127.0.0.1:0", "--http-token-file", ""), 5, "--http-token-file is empty")
	s := testbed.Start(t, "-b", "", "--config", "")
	s.AwaitLog("--binlog-dir is empty")
	s.AwaitLog("--config is empty")
}
