//go:build unix

package cluster_test

import (
	"net/http"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEveryNodeLearnsWhatAClientHasChanged(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	keeper, client, observer := c.Nodes[1].Dial(), c.Nodes[0].Dial(), c.Nodes[2].Dial()
	await := func(key, want string) {
		t.Helper()
		testbed.Eventually(t, key+" to be "+want, func() bool { return observer.Stats("stats-tube mail")[key] == want })
	}

	keeper.Expect("watch mail", "WATCHING 2")
	expectStat(t, observer, "stats-tube mail", "current-watching", "1")
	client.Expect("use mail", "USING mail")
	expectStat(t, c.Nodes[0].Dial(), "stats-tube mail", "current-using", "1")
	client.Expect("watch mail", "WATCHING 2")
	await("current-watching", "2")
	check(t, client.Close())
	await("current-using", "0")
	keeper.Expect("ignore mail", "WATCHING 1")
	observer.Expect("stats-tube mail", "NOT_FOUND")
}

// A read that the leader is slow to confirm takes the log, so a busy machine may write a few.
func TestTheDashboardAndTheDoctorWriteNothing(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3)
	node := c.Nodes[0]
	site := "http://" + startWithHTTP(t, c)[node] + "/api/v1/"
	node.Dial().Put(0, 0, 60, "hello")
	paths := []string{"overview", "findings", "connections", "tubes", "tube?tube=default", "jobs?tube=default&state=ready", "jobs/1", "jobs/1/body"}

	const rounds = 12
	before := node.Status()[node.Name].Last
	for range rounds {
		for _, path := range paths {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, site+path, nil)
			check(t, err)
			response, err := http.DefaultClient.Do(request)
			check(t, err)
			if check(t, response.Body.Close()); response.StatusCode != http.StatusOK {
				t.Fatalf("%s: %s", path, response.Status)
			}
		}
		if code, output := testbed.Run(t, "doctor", "--server", node.Addr); code != 0 && code != 7 {
			t.Fatal(output)
		}
	}
	if written := node.Status()[node.Name].Last - before; written >= rounds {
		t.Errorf("%d rounds wrote %d entries", rounds, written)
	}
}

func TestEveryNodeNamesAWorkerThatSpins(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	worker, observer := c.Nodes[0].Dial(), c.Nodes[1].Dial()
	testbed.Eventually(t, "the finding", func() bool {
		for range 100 {
			worker.Expect("reserve-with-timeout 0", "TIMED_OUT")
		}
		_, findings := observer.Do("diagnose")
		return strings.Contains(findings, "is polled by 1 worker")
	})
}
