package compat_test

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestLaravelWorkersRoundOutlastsAnUpgradeInPlace(t *testing.T) {
	if *through != "" {
		t.Skip("it has a server of its own")
	}
	t.Parallel()
	web := "127.0.0.1:" + testbed.FreePort(t)
	server := testbed.Start(t, "-b", t.TempDir(), "--http", web)
	app := newLaravelApp(t, server.Addr)
	app.startOnRound(service{addr: server.Addr}, "high", "default", "low")
	server.Signal(syscall.SIGUSR2)
	server.AwaitLog("upgraded in place")

	// The example alerts ask this series whether a tube has workers.
	if n := testbed.Metrics(t, web)[`beanpole_tube_watchers{tube="low"}`]; n != 1 {
		t.Errorf("low has %v watchers", n)
	}
	expectInPage(t, web, "/api/v1/connections", `"watching":["high","default","low"]`)
	expectInPage(t, web, "/api/v1/tube?tube=default", `"workers":1`)
	expectInPage(t, web, "/api/v1/tube?tube=low", `"workers":1`)

	app.push("--queue=low", "after")
	app.awaitRecord("after#1")
}

func expectInPage(t *testing.T, web, path, want string) {
	t.Helper()
	response, err := http.Get("http://" + web + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(body), want) {
		t.Errorf("%s lacks %s: %s %v", path, want, body, err)
	}
}
