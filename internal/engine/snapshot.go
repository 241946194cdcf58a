package engine

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"beanpole/internal/config/access"
	"beanpole/internal/config/schedule"
	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// A State is a copy of all that an engine holds beside its scheduler and its rules.
// Save stores it as it is, so the names of its fields are a format.
type State struct {
	Level         Level
	LastClient    uint64
	ClusterDrains bool
	Counts        []uint64       // of commands, by verb
	Sessions      []SessionState // in the order of their clients
}

// A SessionState is a copy of one connected session.
type SessionState struct {
	Client    uint64
	Origin    Origin
	Permit    *access.Permit
	Opened    tube.Time
	NoWait    bool
	ByID      bool
	Awaited   Awaited // only in its own process
	Recent    *Recent // likewise
	Puts      int
	Told      Told
	Ended     Ended
	Sweep     *tube.Sweep
	SweepWord protocol.Reply
	Selection *Selection // of a sweep with a filter
	Change    *Change    // of a sweep, if this process audits it
}

// Snapshot captures the engine as it is now. The scheduler's part must be written
// before the next snapshot begins, and the engine may go on meanwhile.
func (e *Engine) Snapshot() (State, *tube.Snapshot) {
	return e.state(), e.scheduler.Snapshot(e.bodies.ForSnapshot())
}

func (e *Engine) state() State {
	state := State{Level: e.level, LastClient: e.lastClient, Counts: slices.Clone(e.counts[:])}
	state.ClusterDrains = e.clusterDrains
	for s := range e.sessions.after(0) {
		one := SessionState{Client: s.Client(), Origin: s.origin, Permit: s.permit, Opened: s.opened, NoWait: s.noWait, ByID: s.byID, Awaited: s.awaited}
		one.Told, one.Ended = s.told.clone(), s.ended
		if one.Puts = e.sharedPuts(s); s.recent != nil {
			one.Recent = new(*s.recent)
		}
		if s.sweep != nil {
			one.Sweep, one.SweepWord = new(s.sweep.Sweep), s.sweep.word
			if s.sweep.isFiltered() {
				one.Selection = new(s.sweep.Selection)
			}
		}
		if s.changing != nil {
			one.Change = new(s.changing.Change)
		}
		state.Sessions = append(state.Sessions, one)
	}
	return state
}

// A Restored is a snapshot that has been read, and is ready to be installed.
type Restored struct {
	state     State
	schedules []schedule.Schedule
	scheduler *tube.Scheduler
	bodies    *bodies.Store
	sessions  sessions
}

// Restore reads the scheduler's part of a snapshot. That takes long, so it leaves
// the engine alone and may be called on any goroutine. The schedules are those that
// were in force.
func (e *Engine) Restore(state State, schedules []schedule.Schedule, r io.Reader) (*Restored, error) {
	return e.restore(state, schedules, nil, r)
}

func (e *Engine) restore(state State, schedules []schedule.Schedule, draft, r io.Reader) (*Restored, error) {
	if state.Level > LatestLevel {
		return nil, fmt.Errorf("it is at feature level %d, and this program can only run level %d", state.Level, LatestLevel)
	}
	store := bodies.New()
	scheduler, err := tube.RestoreWithDraft(draft, r, e.schedulerConfig(store))
	if err != nil {
		return nil, err
	}
	sessions := newSessions()
	slices.SortFunc(state.Sessions, func(a, b SessionState) int { return cmp.Compare(a.Client, b.Client) })
	for _, one := range state.Sessions {
		s := &Session{origin: one.Origin, permit: one.Permit, opened: one.Opened, client: scheduler.Client(one.Client), noWait: one.NoWait}
		s.byID, s.awaited, s.recent, s.puts = one.ByID, one.Awaited, one.Recent, one.Puts
		s.told, s.ended = one.Told, one.Ended
		if s.client == nil {
			return nil, fmt.Errorf("it has a session for the unknown client %d", one.Client)
		}
		s.limitPools(scheduler) // an earlier release has stored no scope
		if one.Sweep != nil {
			if s.sweep, err = one.sweep(); err != nil {
				return nil, err
			}
		}
		if one.Change != nil {
			s.changing = &changing{Change: *one.Change, sweep: s.sweep}
		}
		sessions.add(s)
	}
	return &Restored{state, schedules, scheduler, store, sessions}, nil
}

func (one *SessionState) sweep() (w *sweep, err error) {
	w = &sweep{Sweep: *one.Sweep, word: one.SweepWord}
	if one.Selection != nil {
		w.Selection = *one.Selection
		if w.filter, err = filter.Parse(w.Filter); err != nil {
			return nil, fmt.Errorf("the filter of client %d: %w", one.Client, err)
		}
	}
	return w, nil
}

func (e *Engine) schedulerConfig(store *bodies.Store) tube.Config {
	return tube.Config{Wake: e.endReserve, Bodies: store}
}

// Blank returns a state without jobs or sessions, at the engine's level and time.
func (e *Engine) Blank() *Restored {
	store := bodies.New()
	return &Restored{State{Level: e.level}, nil, tube.New(e.scheduler.Now(), e.schedulerConfig(store)), store, newSessions()}
}

// Session returns the session of a client. It has no output.
func (r *Restored) Session(client uint64) *Session { return r.sessions.byClient[client] }

// Install replaces all of the engine's state with what its Restore has read.
// Sessions that were connected before must not be used again.
func (e *Engine) Install(r *Restored) {
	e.AuditUnfinished()
	r.bodies.Replace(e.bodies)
	e.level, e.lastClient, e.sessions = r.state.Level, r.state.LastClient, r.sessions
	e.listed, e.searchBytes = 0, 0
	e.clusterDrains = r.state.ClusterDrains
	e.setScheduler(r.scheduler, r.bodies)
	clear(e.counts[:])
	copy(e.counts[:], r.state.Counts)
	e.setTimetable(r.schedules)
}
