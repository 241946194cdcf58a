package engine

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/payload"
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

func TestFailuresBeyondTheLimitsAreSummedUp(t *testing.T) {
	const total = 2 * maxFailureGroups
	table := newFailureTable()
	for id := uint64(total); id > 0; id-- {
		reason := fmt.Append(nil, id, strings.Repeat("x", 1000))
		table.add(&history.Event{Job: tube.Job{ID: id}, At: tube.Time(id) * tube.Second, Outcome: payload.Failed, Reason: reason})
	}
	if len(table.groups) != maxFailureGroups {
		t.Errorf("the table has %d groups", len(table.groups))
	}
	reply := string(table.entries(1).AppendTo(nil))
	want := fmt.Sprintf("failed: %d\n  retried: 0\n  first: \"1970-01-01T00:00:01Z\"\n", total-1)
	if !strings.Contains(reply, want) || !strings.Contains(reply, fmt.Sprint("job: ", total-1)) || len(reply) > 1000 {
		t.Errorf("the reply is %s", reply)
	}
}

func TestALongStoryKeepsItsLatestTraces(t *testing.T) {
	events := make([]history.Event, history.MaxEvents)
	for i := range events {
		events[i] = history.Event{Kind: tube.EventRelease, Job: tube.Job{ID: 1, Tube: "t"}, Reason: []byte("why\n" + strings.Repeat("x", 8000))}
	}
	shown := new(reading).shownOfStory(events)
	if len(shown) != len(events) || string(shown[0].Reason) != "why" || len(shown[len(shown)-1].Reason) < 8000 {
		t.Errorf("%d events are shown, the first with %d bytes", len(shown), len(shown[0].Reason))
	}
}
