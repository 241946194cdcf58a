package engine

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"

	"beanpole/tube"
)

// Save writes a whole snapshot at once, for another process to Load. It consists of
// the State and the scheduler's part, as gob streams. The schedules are left out, so
// SetRules must follow the Load.
func (e *Engine) Save(w io.Writer) error {
	state, scheduler := e.Snapshot()
	return errors.Join(gob.NewEncoder(w).Encode(state), scheduler.Write(w, func(step func()) error {
		step()
		return nil
	}))
}

// Load is Restore for what Save wrote.
func (e *Engine) Load(r *bufio.Reader) (*Restored, error) {
	var state State
	if err := gob.NewDecoder(r).Decode(&state); err != nil {
		return nil, err
	}
	return e.Restore(state, nil, r)
}

// Scheduler returns the restored scheduler, so that it can be given a journal.
func (r *Restored) Scheduler() *tube.Scheduler { return r.scheduler }
