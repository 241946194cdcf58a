package simulation_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var repeated = flag.Uint64("repeated", 1, "how many seeds to simulate twice")

// An event is a message between nodes, an applied entry, or a step of a client.
type event struct {
	at   time.Duration
	what string
}

func (e event) String() string { return fmt.Sprint(e.at, ": ", e.what) }

func (w *world) record(format string, v ...any) {
	w.trace = append(w.trace, event{time.Since(w.began), fmt.Sprintf(format, v...)})
}

func TestASeedRepeatsExactly(t *testing.T) {
	for seed := *seeds; seed < *seeds+*repeated; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			first, second := simulate(t, seed).trace, simulate(t, seed).trace
			if slices.Equal(first, second) {
				return
			}
			same := 0
			for same < min(len(first), len(second)) && first[same] == second[same] {
				same++
			}
			around := func(trace []event) []event { return trace[max(0, same-2):min(len(trace), same+3)] }
			t.Errorf("the runs differ from event %d on:\n%q\n%q", same, around(first), around(second))
		})
	}
}
