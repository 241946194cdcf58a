// Package process_test runs the built binary as an operator would: its flags,
// sockets, signals, logs and limits.
package process_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// spawn starts beanpole on loopback, unless the flags name another address.
func spawn(t *testing.T, args ...string) *testbed.Process {
	t.Helper()
	return testbed.Spawn(t, command(t, args...))
}

func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(testbed.Binary(t), append([]string{"-l", "127.0.0.1", "-p", "0"}, args...)...)
}

// serve starts a command that runs beanpole, and returns the address in its log.
func serve(t *testing.T, cmd *exec.Cmd) (p *testbed.Process, address string) {
	t.Helper()
	cmd.Args = append(cmd.Args, "--log-format", "json")
	p = testbed.Spawn(t, cmd)
	p.AwaitLog(`"serving"}` + "\n")
	return p, events(t, p, "serving")[0].Address
}

// An event is a line of the JSON log.
type event struct {
	Time, Level, Message, Error  string
	Address, Durability          string
	Peer, Command, Tube, Refused string
	Recovered, Conn, Job, Bytes  int
}

// events returns the lines with a given message. Every line must be JSON.
func events(t *testing.T, p *testbed.Process, message string) (found []event) {
	t.Helper()
	for line := range strings.Lines(p.Log()) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if e.Message == message {
			found = append(found, e)
		}
	}
	return found
}

func wantExit(t *testing.T, p *testbed.Process, code int, text string) {
	t.Helper()
	if got := p.Wait(); got != code || !strings.Contains(p.Log(), text) {
		t.Errorf("exited with %d, want %d and a mention of %q", got, code, text)
	}
}

// wantStats compares the values of some keys, given as "key: value".
func wantStats(t *testing.T, c *testbed.Client, command string, entries ...string) {
	t.Helper()
	stats := c.Stats(command)
	for _, entry := range entries {
		if key, want, _ := strings.Cut(entry, ": "); stats[key] != want {
			t.Errorf("%s has %s: %s, want %s", command, key, stats[key], want)
		}
	}
}

// work takes a job through its life, on a server whose default tube is empty.
func work(c *testbed.Client) {
	id := c.Put(0, 0, 60, "hello")
	c.Expect("reserve", "RESERVED "+id+" 5")
	c.Expect("delete "+id, "DELETED")
}
