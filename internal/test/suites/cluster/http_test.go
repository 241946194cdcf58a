//go:build unix

package cluster_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAFollowerAnswersHTTP(t *testing.T) {
	t.Parallel()
	c := testbed.NewCluster(t, 3)
	sites := startWithHTTP(t, c)
	leader := c.Nodes[0].Leader()
	site := "http://" + sites[leader.Others()[0]]
	expect := func(method, path, want string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, site+path, nil)
		check(t, err)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		if body, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s %s got %.400s (%v), want %s", method, path, body, err, want)
		}
	}

	producer := leader.Dial()
	producer.Put(0, 0, 60, "hello")
	expect("GET", "/api/v1/jobs?tube=default&state=ready", `"excerpt":"hello"`)
	expect("GET", "/api/v1/connections", `"node":"`+leader.Name+`"`)
	expect("POST", "/api/v1/jobs/1/move?to=other", `"count":1`)
	expectStat(t, producer, "stats-tube other", "current-jobs-ready", "1")
	expect("GET", "/api/v1/overview", `"ready":true,"rules_differ":false`)
	expect("GET", "/metrics", "\nbeanpole_cluster_ready 1\n")
}
