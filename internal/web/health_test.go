package web

import (
	"testing"

	"beanpole/internal/cluster"
)

func TestReadinessFollowsReplayAndDraining(t *testing.T) {
	f := startSite(t, Config{})
	f.want("GET /healthz", 200, "ok")
	f.want("GET /readyz", 503, "replaying")
	f.want("GET overview", 503, "replaying")
	f.want("GET /metrics", 200, "beanpole_replaying 1")
	f.want("GET /", 200, "<title>beanpole")

	f.attach("", nil)
	f.want("GET /readyz", 200, "ok")
	f.want("GET /metrics", 200, "beanpole_replaying 0")
	f.want("POST drain?on=true", 200, `"draining":true`)
	f.want("GET /readyz", 503, "draining")
	f.want("GET /healthz", 200, "ok")
	f.want("POST jobs?tube=a", 503, "draining")
	f.want("POST drain?on=false", 200, `"draining":false`)
	f.want("GET /readyz", 200, "ok")
}

func TestNodeWithoutItsClusterIsHealthyButNotReady(t *testing.T) {
	f := startSite(t, Config{})
	f.attach("", silence{})
	f.queue.Machine().Observe(cluster.Status{ID: 1, Name: "a", Role: "candidate", Term: 7, Lag: 3, CutOff: true})
	f.want("GET /healthz", 200, "ok")
	f.want("GET /readyz", 503, "cut off")
	f.want("GET overview", 200, `"node":{"name":"a","role":"candidate","term":7,"leader":"","lag":3,"ready":false,"rules_differ":false,"draining":false,"cluster_draining":false,"missing":[]}`)
	f.want("GET /metrics", 200, "beanpole_cluster_term 7")
	f.want("GET tubes", 200, `"name":"default"`)
	f.want("GET jobs/1", 503, "cut off")
}

func TestWatchingChangesNoCounter(t *testing.T) {
	f := start(t, "")
	c := f.use("default")
	for _, path := range []string{"/metrics", "/healthz", "/readyz", "overview", "tubes", "tube?tube=default", "history"} {
		f.want("GET "+path, 200, "")
	}
	if got := c.Stats("stats")["total-connections"]; got != "1" {
		t.Errorf("total-connections is %s, want 1", got)
	}
}
