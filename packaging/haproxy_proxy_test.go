//go:build linux

package packaging

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func dialFrom(t *testing.T, source, address string) *testbed.Client {
	t.Helper()
	conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return testbed.NewClient(t, conn)
}

// The proxy's own address has no right.
const rulesByAddress = `
[[access]]
network = "127.0.0.1"
match = "*"
allow = ["administer", "observe"]

[[access]]
network = "127.0.0.7"
match = "*"
allow = ["produce", "administer"]
`

func TestNodesSeeTheClientBehindHAProxy(t *testing.T) {
	t.Parallel()
	b := startBalancer(t, "--config", testbed.File(t, "b.toml", rulesByAddress), "--http-password-file", testbed.File(t, "password", "a long enough password"))
	producer, stranger := dialFrom(t, "127.0.0.7", b.addr), dialFrom(t, "127.0.0.8", b.addr)
	producer.Put(0, 0, 60, "x")
	stranger.Expect("put 0 0 60 1\r\nx", "INTERNAL_ERROR")
	for _, n := range b.Nodes {
		if _, list := n.Dial().Do("list-connections"); !strings.Contains(list, producer.LocalAddr().String()) || strings.Contains(list, testbed.ProxyAddress) {
			t.Errorf("node %s lists %s", n.Name, list)
		}
	}
	producer.Expect("pause-tube default 1", "PAUSED")
	testbed.Eventually(t, "the audit to name the client", func() bool {
		for _, n := range b.Nodes {
			for line := range strings.Lines(n.Log()) {
				if strings.Contains(line, "pause-tube") && strings.Contains(line, producer.LocalAddr().String()) {
					return true
				}
			}
		}
		return false
	})
}

// Only a socket that epoll watches outlasts an upgrade, so this shows that as well.
func TestAProxiedClientKeepsItsAddressThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, "--proxy-from", "192.0.2.0/24, "+testbed.ProxyAddress, "--config", testbed.File(t, "b.toml", rulesByAddress))
	client := dialFrom(t, testbed.ProxyAddress, server.Addr)
	client.Send("PROXY TCP4 127.0.0.7 127.0.0.1 4567 11300\r\n")
	client.Put(0, 0, 60, "before")
	dialFrom(t, testbed.ProxyAddress, server.Addr).Send("PROXY") // the upgrade does not wait for long
	server.Signal(syscall.SIGUSR2)
	server.AwaitLog("upgraded in place")
	client.Put(0, 0, 60, "after")
	if _, list := client.Do("list-connections"); !strings.Contains(list, "127.0.0.7:4567") {
		t.Errorf("the list is %s", list)
	}
}
