package testbed

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// ProxyAddress is where the connections of a proxy come from.
const ProxyAddress = "127.0.0.2"

// StartBehindHAProxy starts the nodes, and HAProxy in front of them with the shipped
// config, whose path is given. It returns HAProxy and the address for clients.
func (c *Cluster) StartBehindHAProxy(path string) (proxy *Process, address string) {
	t := c.t
	t.Helper()
	haproxy := Program(t, "haproxy")
	shipped, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	config, address := string(shipped), "127.0.0.1:"+FreePort(t)
	replace := func(pattern, with string) {
		line := regexp.MustCompile(pattern)
		if !line.MatchString(config) {
			t.Fatalf("the config has no %s", pattern)
		}
		config = line.ReplaceAllString(config, with)
	}
	replace(`bind \S+`, "bind "+address)
	// With an address of its own, it leaves the tests free to reach the nodes directly.
	replace(`send-proxy-v2`, "send-proxy-v2 source "+ProxyAddress)
	for _, n := range c.Nodes {
		port := FreePort(t)
		n.Start("--http", "127.0.0.1:"+port, "--proxy-from", ProxyAddress)
		replace(`server `+n.Name+` \S+ check port \d+`, "server "+n.Name+" "+n.Addr+" check port "+port)
	}
	if strings.Count(config, " check port ") != len(c.Nodes) {
		t.Fatal("the config has a server that is not the test's own")
	}
	c.Start()

	proxy = Spawn(t, exec.Command(haproxy, "-db", "-f", File(t, "haproxy.cfg", config)))
	Eventually(t, "HAProxy to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return proxy, address
}
