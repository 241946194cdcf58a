//go:build unix

package cluster_test

import (
	"bufio"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAStoppingNodeWaitsOnlyForItsOwnWorkers(t *testing.T) {
	t.Parallel()
	node := testbed.StartCluster(t, 3, "--shutdown-grace", "1h").Nodes[0].Leader()
	node.AwaitLog("feature level has risen")
	own, idle, other := node.Dial(), node.Dial(), node.Others()[0].Dial()
	own.Expect("reserve-job "+own.Put(0, 0, 600, "a"), "RESERVED 1 1")
	idle.Send("reserve\r\n")
	awaitStat(t, other, "current-waiting", "1")

	node.Signal(syscall.SIGTERM)
	node.AwaitLog("waiting for workers to finish their jobs")
	own.Put(0, 0, 600, "b")
	other.Expect("reserve", "RESERVED 2 1")
	own.Expect("delete 1", "DELETED")
	if code := node.Wait(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	other.Expect("delete 2", "DELETED")
}

// keepPutting has clients put until their connections end, and returns once more than a number of
// puts are answered. AwaitEnd returns how many were in all.
func keepPutting(t *testing.T, node *testbed.Node, clients int, first int64) (awaitEnd func() int64) {
	t.Helper()
	var answered atomic.Int64
	var producers sync.WaitGroup
	for range clients {
		c := node.Dial()
		producers.Go(func() {
			for replies := bufio.NewScanner(c); ; answered.Add(1) {
				if _, err := io.WriteString(c, "put 0 0 60 0\r\n\r\n"); err != nil || !replies.Scan() {
					return
				}
			}
		})
	}
	testbed.Eventually(t, "the puts to get going", func() bool { return answered.Load() > first })
	return func() int64 {
		producers.Wait()
		return answered.Load()
	}
}

func TestAStoppingNodeAnswersEveryPutThatItRuns(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3, "--shutdown-grace", "1h").Nodes[0].Leader()
	node := leader.Others()[0]
	node.AwaitLog("feature level has risen")
	awaitEnd := keepPutting(t, node, 16, 100)
	node.Signal(syscall.SIGTERM)
	node.Wait()
	answered := awaitEnd()
	expectStat(t, leader.Dial(), "stats", "total-jobs", strconv.FormatInt(answered, 10))
}

func TestDrainAppliesToOneNodeOrToAll(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3)
	sites := startWithHTTP(t, c)
	a, b := c.Nodes[0], c.Nodes[1]
	a.AwaitLog("feature level has risen")
	put := testbed.PutCommand(0, 0, 60, "x")
	expect := func(n *testbed.Node, method, path string, status int, want string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+sites[n]+path, nil)
		check(t, err)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(body), want) {
			t.Errorf("%s %s got %s %.600s (%v), want %d with %s", method, path, response.Status, body, err, status, want)
		}
	}

	run(t, 0, "for the node a only", "drain", "on", "--server", a.Addr)
	a.Dial().Expect(put, "DRAINING")
	b.Dial().Expect(put, "INSERTED 1")
	expect(a, "GET", "/readyz", 503, "draining")

	run(t, 0, "on for the whole cluster", "drain", "on", "--all", "--server", a.Addr)
	b.Restart()
	b.AwaitService()
	client := b.Dial()
	client.Expect(put, "DRAINING")
	client.Expect("reserve", "RESERVED 1 1")
	expectStat(t, client, "stats", "draining", "true")
	expect(b, "GET", "/readyz", 200, "ok")
	expect(b, "GET", "/api/v1/overview", 200, `"draining":false,"cluster_draining":true`)
	expect(b, "POST", "/api/v1/drain?on=false", 409, "the whole cluster is draining")
	run(t, 1, "drain off --all", "drain", "off", "--server", b.Addr)

	expect(b, "POST", "/api/v1/drain?on=false&all=true", 200, `"draining":false`)
	client.Expect(put, "INSERTED 2")
	run(t, 0, "but the node a is in its own drain mode", "drain", "off", "--all", "--server", a.Addr)
}
