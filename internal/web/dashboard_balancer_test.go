package web

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"beanpole/internal/test/testbed"
)

// testBalancer has a load balancer in front of a cluster. Some calls must reach one certain node.
func testBalancer(t *testing.T, browser chromium) {
	nodes := testbed.NewCluster(t, 3)
	var sites []http.Handler
	for _, n := range nodes.Nodes {
		sites = append(sites, startNode(t, n, testbed.Binary(t)))
	}
	nodes.Start()
	c := nodes.Nodes[0].Dial()
	testbed.Eventually(t, "the newest feature level", func() bool { line, _ := c.Do("name-connection test"); return line == "NAMED" })
	for range 101 {
		c.Expect("delete "+c.Put(0, 0, 60, `{"order":4711}`), "DELETED")
	}
	bury(c, "counted")

	var turn atomic.Int32
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// What begins something goes to the last node, and what goes on with it tries the others first.
		site := sites[2]
		if query := r.URL.Query(); query.Has("cursor") || query.Has("counted") || r.Method == http.MethodPost {
			site = sites[(turn.Add(1)-1)%3]
		} else if r.URL.Path == "/api/v1/nodes" {
			site = sites[0]
		}
		site.ServeHTTP(w, r)
	}), brisk)+"tube?name=default&state=buried")
	b.click("main", "Delete all")
	b.see("dialog", "Delete 1 buried job?")
	bury(c, "later")
	b.click("dialog", "Delete")
	b.see("#toast", "Deleted 1 job.")
	b.seeOnly("td .id", "#103")

	b.press("#4711\r")
	b.see("[role=status]", "101 jobs, as of")
	b.visit("tube?name=default&state=finished&size=100")
	b.click(".pager", "Next")
	b.seeOnly("td .id", "#2", "#1")

	b.visit("nodes")
	b.see(".card", "as node a finds them")
	b.click("main", "Drain this node")
	b.confirm("Drain node c?", "Drain")
	b.see(".notice", "Node c is draining")
	c.Put(0, 0, 60, "for node a")
	b.click(".notice", "Take jobs again")
	b.see("#toast", "Node c is no longer draining")
	nodes.Nodes[2].Dial().Put(0, 0, 60, "for node c")
}

func testForgottenCount(t *testing.T, browser chromium) {
	f := start(t, "")
	bury(f.use("a"), "job")
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "counted=", "counted=other", 1)
		f.site.ServeHTTP(w, r)
	}), brisk)+"tube?name=a&state=buried")
	b.click("main", "Delete all")
	b.confirm("Delete 1 buried job?", "Delete")
	b.see("dialog .error", "confirm again")
	b.click("dialog", "Delete")
	b.see("dialog .error", "load balancer")
	b.seeOnly("dialog button", "Close")
	f.want("GET jobs/1", 200, `"state":"buried"`)
}
