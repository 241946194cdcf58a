package simulation_test

import (
	"fmt"
	"time"
)

// An event is a message between nodes, an applied entry, or a step of a client.
type event struct {
	at   time.Duration
	what string
}

func (e event) String() string { return fmt.Sprint(e.at, ": ", e.what) }

func (w *world) record(format string, v ...any) {
	w.trace = append(w.trace, event{time.Since(w.began), fmt.Sprintf(format, v...)})
}
