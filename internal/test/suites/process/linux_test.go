//go:build linux

package process_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// status returns the fields of a line in /proc/PID/status.
func status(t *testing.T, p *testbed.Process, key string) []string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

func TestMoreConnectionsThanDescriptors(t *testing.T) {
	const limit = 64
	start := time.Now()
	p, address := serve(t, shell(t, fmt.Sprintf(`ulimit -n %d; exec "$0" "$@"`, limit), "-b", t.TempDir(), "-s4096", "-F", "--body-cache", "0"))
	var served []*testbed.Client
	for range 3 * limit {
		c := testbed.Dial(t, address)
		c.Send("list-tube-used\r\n")
		_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
		reply := make([]byte, len("USING default\r\n"))
		switch _, err := io.ReadFull(c, reply); {
		case string(reply) == "USING default\r\n":
			served = append(served, c)
		case string(reply) != "OUT_OF_MEMORY\r\n" && !errors.Is(err, syscall.ECONNRESET):
			t.Fatalf("a connection was neither served nor refused: %q, %v", reply, err)
		}
	}
	if len(served) < limit/2 || len(served) >= limit {
		t.Fatalf("served %d connections with %d descriptors", len(served), limit)
	}

	// Each job takes a new log file, and there are more than descriptors.
	first := served[0]
	for range 2 * limit {
		first.Put(0, 0, 60, strings.Repeat("x", 4000))
	}
	for id := range 2 * limit {
		first.Expect("delete "+strconv.Itoa(id+1), "DELETED")
	}
	_ = served[1].Close()
	wantStats(t, first, "stats", "current-connections: "+strconv.Itoa(len(served)-1))
	work(testbed.Dial(t, address))

	p.Stop()
	most := 1 + int(time.Since(start)/(10*time.Second))
	if n := len(events(t, p, "closing new connections: too many are open")); n < 1 || n > most {
		t.Errorf("logged the refusals %d times, want 1 to %d", n, most)
	}
}

func TestBecomesTheUserBeforeItMakesFiles(t *testing.T) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("needs root, and the user nobody")
	}
	dir := t.TempDir()
	if err := errors.Join(os.Chmod(filepath.Dir(dir), 0o711), os.Chmod(dir, 0o777)); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, "-u", "nobody", "-b", filepath.Join(dir, "data"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Groups: []uint32{0, 1}}}
	p, address := serve(t, cmd)
	work(testbed.Dial(t, address))

	for key, want := range map[string]string{"Uid": nobody.Uid, "Gid": nobody.Gid, "Groups": nobody.Gid} {
		if got := status(t, p, key); !slices.Equal(slices.Compact(got), []string{want}) {
			t.Errorf("%s is %v, want only %s", key, got, want)
		}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "data", "*"))
	if len(files) == 0 {
		t.Error("the log has no files")
	}
	for _, file := range files {
		var stat syscall.Stat_t
		if err := syscall.Stat(file, &stat); err != nil || fmt.Sprint(stat.Uid) != nobody.Uid {
			t.Errorf("%s belongs to %d (%v)", file, stat.Uid, err)
		}
	}
}

func TestSIGTERMAsProcess1(t *testing.T) {
	isolated := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	probe, cmd := command(t, "-v"), command(t)
	probe.SysProcAttr, cmd.SysProcAttr = isolated, isolated
	if err := probe.Run(); err != nil {
		t.Skipf("needs the right to make a PID namespace: %v", err)
	}
	p, address := serve(t, cmd)
	wantStats(t, testbed.Dial(t, address), "stats", "pid: 1")
	if code := p.Stop(); code != 0 {
		t.Errorf("exited with %d", code)
	}
}
