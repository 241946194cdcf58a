package bench_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/cli/bench"
	"beanpole/internal/test/testbed"
)

func spawn(t *testing.T, server string, args ...string) *testbed.Process {
	cmd := exec.Command(testbed.Binary(t), append([]string{"bench"}, args...)...)
	cmd.Env = append(os.Environ(), "BEANPOLE_SERVER="+server)
	return testbed.Spawn(t, cmd)
}

func TestCtrlCPrintsTheResultAndLeavesNoJob(t *testing.T) {
	s := testbed.Start(t)
	p := spawn(t, s.Addr, "--duration=3600", "--connections=4", "--pipeline=16")
	p.AwaitLog("of 1h0m0s: ")
	p.Signal(os.Interrupt)
	if code := p.Wait(); code != 0 || !strings.Contains(p.Log(), "interrupted") || !strings.Contains(p.Log(), "jobs/s") {
		t.Errorf("the exit code is %d", code)
	}
	expectStats(t, s.Dial(), map[string]string{"current-jobs-ready": "0", "current-jobs-reserved": "0"})
}

func TestJSONOverAUnixSocket(t *testing.T) {
	dir := t.TempDir()
	socket := "unix:" + filepath.Join(dir, "s")
	testbed.Start(t, "-l", socket)
	p := spawn(t, "unix:"+filepath.Join(dir, "overridden"), "--server", socket, "--json", "-q", "-d50ms", "-c2", "-s010", "-P3")
	p.Wait()
	var r bench.Result
	if err := json.Unmarshal([]byte(p.Log()), &r); err != nil {
		t.Fatal(err)
	}
	if r.Jobs == 0 || r.Connections != 2 || r.BodySize != 10 || r.Pipeline != 3 {
		t.Errorf("the result is %+v", r)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	s := testbed.Start(t, "-z", "100")
	for _, test := range []struct {
		args, want string
		code       int
	}{
		{"-c0", "connections must be from 1 to 10000", 5},
		{"-P10001", "depth must be from 1 to 10000", 5},
		{"-s-1", "want a size", 5},
		{"-s1GiB", "size must be from 0", 5},
		{"-P1000 -s1000000", "size must be from 0 to 268435", 5},
		{"-d0", "duration must be more than zero", 5},
		{"--reconnect -P2", "nothing to pipeline", 5},
		{"-s101", "JOB_TOO_BIG", 1},
	} {
		p := spawn(t, s.Addr, strings.Fields(test.args)...)
		if code := p.Wait(); code != test.code || !strings.Contains(p.Log(), test.want) {
			t.Errorf("%s: exit code %d after %q", test.args, code, p.Log())
		}
	}
}
