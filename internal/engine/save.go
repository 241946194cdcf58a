package engine

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"

	"beanpole/internal/config/access"
	"beanpole/internal/config/schedule"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// Save writes a whole snapshot at once, for another process to Load. It consists of
// the State and the scheduler's part, as gob streams. The schedules are left out.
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

// KeepSchedules names the schedules that were in force when the snapshot was taken.
func (r *Restored) KeepSchedules(schedules []schedule.Schedule) { r.schedules = schedules }

// Permit returns what a restored session may do.
func (s *Session) Permit() *access.Permit { return s.permit }

// Scheduler returns the restored scheduler, so that it can be given a journal.
func (r *Restored) Scheduler() *tube.Scheduler { return r.scheduler }

// Level returns the feature level of the restored state.
func (r *Restored) Level() Level { return r.state.Level }

// Bodies returns the store of the restored bodies.
func (r *Restored) Bodies() *bodies.Store { return r.bodies }

// Export returns the scheduler and the bodies, for whoever keeps them on a disk.
func (e *Engine) Export() *Restored { return &Restored{scheduler: e.scheduler, bodies: e.bodies} }
