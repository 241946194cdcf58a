package supervisor

import (
	"testing"
	"time"
)

func TestATimeWithoutJobsCountsAsNoSilence(t *testing.T) {
	now, r := time.Unix(0, 0), roster{}
	r.update(now, []status{{id: "frozen"}})
	now = now.Add(silence)
	listed := []status{{id: "frozen"}, {id: "idle"}}
	r.update(now, listed)
	for range 10 {
		now = now.Add(silence / 2)
		r.excuse(now)
	}
	if alive := r.update(now, listed); len(alive) != 1 || alive[0].id != "idle" {
		t.Errorf("alive are %v", alive)
	}
	if alive := r.update(now.Add(silence), listed); len(alive) != 0 {
		t.Errorf("after a silence with jobs, alive are %v", alive)
	}
}
