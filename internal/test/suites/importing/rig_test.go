//go:build unix

// Package importing_test runs beanpole import between real servers.
package importing_test

import (
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func startImport(t *testing.T, from, to string, flags ...string) *testbed.Process {
	t.Helper()
	return testbed.Spawn(t, exec.Command(testbed.Binary(t), append([]string{"import", "--from", from, "--server", to}, flags...)...))
}

func expectEnd(t *testing.T, p *testbed.Process, code int, text string) {
	t.Helper()
	if got := p.Wait(); got != code || !strings.Contains(p.Log(), text) {
		t.Fatalf("import exited with %d and said %q; want %d and %q", got, p.Log(), code, text)
	}
}

// expectStats takes pairs of a key and its value.
func expectStats(t *testing.T, c *testbed.Client, command string, pairs ...string) {
	t.Helper()
	stats := c.Stats(command)
	for pair := range slices.Chunk(pairs, 2) {
		if stats[pair[0]] != pair[1] {
			t.Errorf("%s has %s: %s, want %s", command, pair[0], stats[pair[0]], pair[1])
		}
	}
}

func use(c *testbed.Client, tube string) { c.Expect("use "+tube, "USING "+tube) }

func bury(c *testbed.Client, id string) {
	c.Do("reserve-job " + id)
	c.Expect("bury "+id+" 7", "BURIED")
}

// takeAll deletes the used tube's jobs in a state, and returns their bodies in order.
func takeAll(c *testbed.Client, state string) (bodies []string) {
	for {
		line, body := c.Do("peek-" + state)
		if line == "NOT_FOUND" {
			return bodies
		}
		c.Expect("delete "+strings.Fields(line)[1], "DELETED")
		bodies = append(bodies, body)
	}
}

// relay passes one connection on to a server. It shows each piece of the client's input to
// a function first, which may wait, or return false to end the connection.
func relay(t *testing.T, server string, allow func(piece string) bool) (address string) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	out := testbed.Dial(t, server).Conn
	go func() {
		defer out.Close()
		in, err := l.Accept()
		if err != nil {
			return
		}
		defer in.Close()
		go func() { _, _ = io.Copy(in, out) }()
		for buf := make([]byte, 1024); ; {
			n, err := in.Read(buf)
			if err != nil || !allow(string(buf[:n])) {
				return
			}
			_, _ = out.Write(buf[:n])
		}
	}()
	return l.Addr().String()
}

// stallBefore relays to a server, and holds back the first input that has a text until resume.
func stallBefore(t *testing.T, server, text string) (address string, await, resume func()) {
	t.Helper()
	reached, resumed := make(chan struct{}, 1), make(chan struct{})
	stalled := false
	address = relay(t, server, func(piece string) bool {
		if !stalled && strings.Contains(piece, text) {
			stalled = true
			reached <- struct{}{}
			select {
			case <-resumed:
			case <-t.Context().Done():
			}
		}
		return true
	})
	await = func() { testbed.Eventually(t, "the import to send "+text, func() bool { return len(reached) > 0 }) }
	return address, await, func() { close(resumed) }
}
