package process_test

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"beanpole/internal/test/testbed"
)

// A host cannot be made to vanish on loopback, so this asks the kernel what it
// would do. The test shares the listener, whose options connections inherit.
func TestKeepaliveNoticesWithinTwoMinutes(t *testing.T) {
	listener, address := listening(t, "tcp", "127.0.0.1:0")
	early := testbed.Dial(t, address) // queued before the server set any option
	p, _ := serve(t, activated(t, listener))
	work(early)

	for _, c := range []*testbed.Client{early, testbed.Dial(t, address)} {
		c.Send("reserve\r\n")
		testbed.Eventually(t, "a keepalive timer on the connection", func() bool { return keptAlive(t, p, c) })
	}
	option := func(name int) int {
		value, err := unix.GetsockoptInt(int(listener.Fd()), unix.IPPROTO_TCP, name)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	if seconds := option(unix.TCP_KEEPIDLE) + option(unix.TCP_KEEPCNT)*option(unix.TCP_KEEPINTVL); seconds > 120 {
		t.Errorf("a vanished host would go unnoticed for %d s", seconds)
	}
}

// keptAlive reports whether the server's end of a connection has a keepalive timer running.
func keptAlive(t *testing.T, p *testbed.Process, c *testbed.Client) bool {
	t.Helper()
	table, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", p.Pid()))
	if err != nil {
		t.Fatal(err)
	}
	port := func(address fmt.Stringer) string {
		return fmt.Sprintf(":%04X", netip.MustParseAddrPort(address.String()).Port())
	}
	for line := range strings.Lines(string(table)) {
		// Slot, local address, remote address, state, queues, kind of timer.
		if f := strings.Fields(line); strings.HasSuffix(f[1], port(c.RemoteAddr())) && strings.HasSuffix(f[2], port(c.LocalAddr())) {
			return strings.HasPrefix(f[5], "02:")
		}
	}
	return false
}
