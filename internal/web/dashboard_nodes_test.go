package web

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"beanpole/internal/cluster"
	"beanpole/internal/test/testbed"
)

// startNode starts a node with a site, and returns a proxy for that.
func startNode(t *testing.T, n *testbed.Node, program string) http.Handler {
	t.Helper()
	address := "127.0.0.1:" + testbed.FreePort(t)
	n.StartAs(program, "--http", address)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy
}

const (
	roles = `td[data-label="Role"]`
	disks = `td[data-label="Disk"]`
)

// Node c runs the latest release. The page is that of a follower.
func testCluster(t *testing.T, browser chromium) {
	c := testbed.NewCluster(t, 3)
	own, other, old := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	dashboard := front(t, startNode(t, own, testbed.Binary(t)), brisk)
	other.Start()
	old.StartAs(testbed.Released(t))
	c.Start()
	own.Dial().Put(0, 0, 60, "job")

	b := browser.open(t, dashboard)
	b.see(".notice", "once all nodes are upgraded")
	b.click(".bar", "Nodes")
	testbed.Eventually(t, "the page to show that b leads", func() bool { // a busy machine may bring an election
		own.Admin("transfer", "b")
		return evaluate[string](b, visible(roles)+".map(e => e.textContent).join()") == "Follower,Leader,Follower"
	})
	b.see(".heading", "3 of 3 nodes in touch · feature level 2")
	b.see("tr:nth-child(2) "+disks, "B free")
	b.see("tr:nth-child(3) "+disks, "B of room")
	b.see("tr:nth-child(3)", "level 2")
	b.seeOnly("#live, #stale, .notice", "Live")

	other.Kill()
	b.see("tr:nth-child(2) "+roles, "Missing")
	b.await(`/^([5-9]s|\d\ds|\d+m.*) ago$/.test(document.querySelector('td .alarm').textContent)`)
	b.see("tr:nth-child(2)", "level 3")
	b.photograph("node-missing")
	b.visit("workers")
	b.see(".notice", "Node b is missing")
	b.see(".card", "Connections")

	old.Kill()
	b.seeOnly("#live", "No majority")
	b.see("#stale", "Node a cannot reach a majority")
	b.visit("job?id=1")
	b.see(".empty", "This page cannot be shownNode a cannot reach a majority")
	b.visit("")
	b.see(".tile", "Ready1")
	b.see("#stale", "These figures may be out of date")
	b.photograph("no-majority")
	b.click(".notice", "Show the nodes")
	b.see("tr:nth-child(1) "+roles, "No leader")
	b.see(".heading", "1 of 3 nodes in touch")
	b.seeOnly("#live, #stale", "No majority")

	old.Restart()
	other.Restart()
	b.see(".heading", "3 of 3 nodes in touch")
	b.seeOnly("#live, #stale, .notice", "Live")
}

func TestNodeWithoutLeaderLagsBehindTheOthers(t *testing.T) {
	all := describeMembers([]cluster.Contact{
		{Report: &cluster.Report{Role: "leader", Leader: "a", Applied: 900}},
		{Report: &cluster.Report{Role: "follower", Leader: "a", Applied: 890, Lag: 2}}, // it was asked a little earlier
		{Report: &cluster.Report{Role: "candidate", Applied: 100}},
		{Report: &cluster.Report{Role: "leader", Leader: "d", Applied: 50}, Problem: "no answer"},
	}, "a").Nodes
	if *all[1].Lag != 2 || *all[2].Lag != 800 || all[3].Lag != nil || all[3].Role != "unreachable" {
		t.Errorf("the lags are %d and %d, and the silent node is %+v", *all[1].Lag, *all[2].Lag, all[3])
	}
}

func TestSingleServerHasNoNodes(t *testing.T) {
	start(t, "").want("GET nodes", 200, `"nodes":[]`)
}

func testFindings(t *testing.T, browser chromium) {
	f := start(t, "")
	worker := f.use("$(mail)")
	worker.Put(0, 0, 1, "job")
	worker.Do("reserve")
	var broken, many atomic.Bool
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() && strings.HasSuffix(r.URL.Path, "/findings") {
			writeError(w, fail(http.StatusServiceUnavailable, "it is busy"))
			return
		}
		if many.Load() && strings.HasSuffix(r.URL.Path, "/findings") {
			_, _ = io.WriteString(w, `{"findings": [`+strings.Repeat(`{"problem": "<b>One</b>", "remedy": ""},`, 3)+
				`{"problem": "It polls.", "remedy": "", "connection": 1, "more": 7}]}`)
			return
		}
		f.site.ServeHTTP(w, r)
	}), brisk))
	b.see(".findings li", "The tube $(mail) has lately had 1 timeout")
	b.photograph("findings")
	b.click(".findings", "Job #1")
	b.see("h1", "Job #1")
	b.visit("")
	b.click(".findings", "Tube $(mail)")
	b.seeOnly("h1, .findings", "$(mail)")

	many.Store(true)
	b.visit("")
	b.seeOnly(".findings li", "<b>One</b>", "<b>One</b>", "<b>One</b>")
	b.click(".findings", "and 8 more")
	b.click(".findings", "Worker no. 1")
	b.see("tr.marked", "$(mail)")

	// Their absence must not pass for good news, nor take the page with it.
	broken.Store(true)
	b.visit("")
	b.see(".notice", "Not checked for problemsIt is busy.")
	b.see("td .name", "$(mail)")
}
