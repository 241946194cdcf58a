package web

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

var (
	viaProxy = flag.Bool("proxy", false, "reach the dashboard through HAProxy, under a prefix")
	viaTLS   = flag.Bool("tls", false, "serve the dashboard over TLS, with HTTP/2")
)

// prefixConfig serves nothing outside the prefix, so a page that forgets it fails.
const prefixConfig = `
defaults
  mode http
  timeout connect 30s
  timeout client 60s
  timeout server 60s
listen dashboard
  bind %s
  http-request deny deny_status 404 unless { path_beg /ops/queue/ }
  http-request replace-path ^/ops/queue(/.*) \1
  server site %s %s
`

// startHAProxy takes a config whose first verb is for the address that it listens on.
func startHAProxy(t *testing.T, config string, args ...any) (_ *testbed.Process, url string) {
	t.Helper()
	address := "127.0.0.1:" + testbed.FreePort(t)
	path := testbed.File(t, "haproxy.cfg", fmt.Sprintf(config, append([]any{address}, args...)...))
	process := testbed.Spawn(t, exec.Command(testbed.Program(t, "haproxy"), "-db", "-f", path))
	testbed.Eventually(t, "HAProxy to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return process, "http://" + address
}

// underPrefix puts HAProxy in front of a server with a test's certificate, or without TLS.
func underPrefix(t *testing.T, address string, isTLS bool) (url string) {
	t.Helper()
	options := ""
	if isTLS {
		options = "ssl verify none"
	}
	_, url = startHAProxy(t, prefixConfig, address, options)
	return url + "/ops/queue"
}

// serve serves a handler in the way that the flags ask for.
func serve(t *testing.T, handler http.Handler) (url string) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	if server.EnableHTTP2 = *viaTLS; *viaTLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	if *viaProxy {
		return underPrefix(t, server.Listener.Addr().String(), *viaTLS)
	}
	return server.URL
}

// testFronts runs the program itself with --http-tls, and reaches it directly and under a prefix.
func testFronts(t *testing.T, browser chromium) {
	own, address := testbed.NewAuthority(t).Issue("site"), "127.0.0.1:"+testbed.FreePort(t)
	c := testbed.Start(t, "--http", address, "--http-tls", "--tls-cert", own.Cert, "--tls-key", own.Key).Dial()
	for _, url := range []string{"https://" + address, underPrefix(t, address, true)} {
		bury(c, "job")
		b := browser.open(t, url+"/#/tube?name=default")
		b.click("main", "Delete all")
		b.confirm("Delete 1 buried job?", "Delete")
		b.see("#toast", "Deleted 1 job.")

		b = browser.open(t, url+"/api/v1/jobs/99/body")
		b.seeOnly("h1", "The download has failed")
		b.see("p", "there is no job 99")
		b.await("document.links[0].href === " + quote(url+"/"))
	}
}
