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

// Draft begins a copy of the jobs, which Save can then leave out.
func (e *Engine) Draft() *tube.Draft { return e.scheduler.Draft(e.bodies.ForSnapshot()) }

// Save writes a whole snapshot at once, for another process to Load. It consists of
// the State and the scheduler's part, as gob streams. The schedules are left out,
// and so is what a draft has, unless that is nil.
func (e *Engine) Save(w io.Writer, draft *tube.Draft) error {
	var scheduler *tube.Snapshot
	if draft != nil {
		scheduler = draft.Snapshot()
	} else {
		scheduler = e.scheduler.Snapshot(e.bodies.ForSnapshot())
	}
	return errors.Join(gob.NewEncoder(w).Encode(e.state()), scheduler.Write(w, func(step func()) error {
		step()
		return nil
	}))
}

// Load is Restore for what Save wrote, and for its draft if it had one.
func (e *Engine) Load(r *bufio.Reader, draft io.Reader) (*Restored, error) {
	var state State
	if err := gob.NewDecoder(r).Decode(&state); err != nil {
		return nil, err
	}
	return e.restore(state, nil, draft, r)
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
