package server

import (
	"strings"
	"testing"

	"beanpole/internal/cluster"
	"beanpole/internal/engine"
)

func TestAStartingNodeRefusesOnlyWhatTheClusterCannotRun(t *testing.T) {
	const latest = int(engine.LatestLevel)
	for name, test := range map[string]struct {
		other int
		want  string
	}{
		"all can run it": {latest, "NOT_FOUND"},
		"one is older":   {latest - 1, "upgrade b"},
		"one is silent":  {0, "start or remove b"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newStartingCluster(t)
			client := c.send([]byte("pause-group default 10 g\r\n"))
			c.pass()
			c.lead(cluster.NodeLevel{Name: "b", Level: test.other})
			c.commitUntil(func() bool { return client.got.Len() > 0 })
			if got := client.got.String(); !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
