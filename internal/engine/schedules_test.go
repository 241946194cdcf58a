package engine

import (
	"testing"
	"time"

	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/tube"
)

func scheduleIn(t *testing.T, zone *time.Location, expression string) rules.Set {
	t.Helper()
	times, err := schedule.Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return rules.Set{Schedules: []schedule.Schedule{{Name: "tick", Tube: "t", Times: times}}}
}

func TestCopiesAgreeWhateverTheirHostsKnowOfAZone(t *testing.T) {
	leader, unaware := scheduleIn(t, time.FixedZone("Office", 0), "@daily"), scheduleIn(t, time.UTC, "@daily")
	if err := unaware.Schedules[0].Times.UnmarshalText([]byte("Office @daily")); err != nil {
		t.Fatal(err)
	}
	var copies []*Engine
	for _, set := range []rules.Set{leader, scheduleIn(t, time.FixedZone("Office", -3600), "@daily"), unaware} {
		e := New(nil, FirstLevel, 0)
		e.SetRules(set, tube.Second)
		copies = append(copies, e)
	}
	copies[0].ForDueRuns(86400*tube.Second, func(run Run, _ int) {
		for _, e := range copies {
			e.Fire(run)
		}
	})
	for i, e := range copies {
		if puts := e.Schedules()[0].State.Puts; puts != 1 || e.Digest() != copies[0].Digest() {
			t.Errorf("copy %d has put %d jobs, and has the digest %x, not %x", i, puts, e.Digest(), copies[0].Digest())
		}
	}
}
