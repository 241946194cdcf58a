//go:build unix

package cluster_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// audited returns the main fields of the audit's lines in a JSON log.
func audited(t *testing.T, n *testbed.Node) (lines []string) {
	t.Helper()
	for text := range strings.Lines(n.Log()) {
		var line struct {
			Command, Tube, Node, Token, Peer string
			Count                            int
		}
		if strings.HasSuffix(text, `"message":"audit"}`+"\n") {
			check(t, json.Unmarshal([]byte(text), &line))
			host, _, _ := strings.Cut(line.Peer, ":")
			lines = append(lines, fmt.Sprint(line.Command, " ", line.Tube+line.Node, " ", line.Count, " ", line.Token, "@", host))
		}
	}
	return lines
}

// One node runs the latest release.
func TestOnlyTheClientsOwnNodeAudits(t *testing.T) {
	t.Parallel()
	const secret = "a-secret-for-the-api"
	rules := testbed.File(t, "b.toml", "[[access]]\nnetwork = '127.0.0.1'\nmatch = '*'\nallow = ['observe']\n")
	site := "127.0.0.1:" + testbed.FreePort(t)
	c := testbed.NewCluster(t, 3, "--log-format", "json")
	own, watched, old := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	own.Start("--http", site, "--http-token-file", testbed.File(t, "tokens", "ci read-write "+secret))
	watched.Start("--config", rules)
	old.StartAs(testbed.Released(t))
	c.Start()

	response, err := http.Post("http://ci:"+secret+"@"+site+"/api/v1/jobs?tube=a", "", strings.NewReader("job"))
	check(t, err)
	check(t, response.Body.Close())
	observer := watched.Dial()
	expectBody(t, observer, "1", "job")
	observer.Expect("delete 1", "INTERNAL_ERROR")
	expectBody(t, old.Dial(), "1", "job")
	own.Dial().Expect("flush-tube a", "FLUSHED 1")
	order(t, own, "leader "+watched.Name, "transfer", watched.Name)
	order(t, own, "removed "+old.Name, "remove", old.Name)

	want := []string{"put a 1 ci@127.0.0.1", "flush-tube a 1 @127.0.0.1", "cluster-transfer b 0 @127.0.0.1", "cluster-remove c 0 @127.0.0.1"}
	testbed.Eventually(t, "the audit's lines", func() bool { return len(audited(t, own)) >= len(want) })
	if got := audited(t, own); !slices.Equal(got, want) {
		t.Errorf("the audit has %q, want %q", got, want)
	}
	own.Restart()
	own.AwaitService()
	for _, n := range []*testbed.Node{own, watched} {
		if got := audited(t, n); len(got) > 0 {
			t.Errorf("node %s has audited %q, which it only applied", n.Name, got)
		}
		for path, data := range files(t, n.Dir) {
			if strings.Contains(data, secret) {
				t.Errorf("%s has the secret", path)
			}
		}
	}
}
