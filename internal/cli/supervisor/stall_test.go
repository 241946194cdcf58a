package supervisor

import (
	"testing"
	"time"
)

func TestWorkerThatTakesNoJobsIsJoinedAndThenStopped(t *testing.T) {
	m := newTeam(Limits{Min: 1, Max: 4})
	m.reading.servable, m.hung = 1, true
	m.run(stallAfter)
	m.expectIDs(t, 1)
	m.run(time.Second)
	m.expectIDs(t, 1, 2)
	m.reading.servable = 0
	m.run(time.Minute)
	m.expectIDs(t, 2)
}

func TestStallAddsOneWorkerAtATimeAndStopsNone(t *testing.T) {
	m := newTeam(Limits{Max: 2}, Limits{Max: 2})
	for _, p := range m.planners {
		p.Cooldown = time.Second
	}
	m.reading.servable, m.hung = 1, true
	m.run(stallAfter + 5*time.Second)
	m.expect(t, "after one period", 1, 1)
	m.run(time.Minute)
	m.expect(t, "in the end", 2, 2)
	if m.stops != 0 {
		t.Errorf("%d workers were stopped while a job waited", m.stops)
	}
}
