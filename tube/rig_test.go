package tube_test

import (
	"bytes"
	"math"
	"slices"

	"beanpole/tube"
)

const start = 1_800_000_000 * tube.Second

// A rig is a scheduler with its wakes noted, and its journal in memory.
type rig struct {
	scheduler *host
	journal   *memoryJournal
	policies  []tube.Policy
	wakes     []wake
	postpones bool // each reservation that wakes a client
	connected uint64
}

func newRig() *rig {
	r := &rig{journal: &memoryJournal{file: 1}}
	config := r.config()
	r.scheduler = hostOf(tube.New(start, config), config)
	r.scheduler.SetJournal(r.journal)
	return r
}

func hostOf(s *tube.Scheduler, config tube.Config) *host {
	return &host{Scheduler: s, bodies: config.Bodies.(bodyMap)}
}

// config has a new store of bodies each time.
func (r *rig) config() tube.Config {
	return tube.Config{Policies: r.policies, Bodies: bodyMap{}, Wake: func(c *tube.Client, outcome tube.Outcome, job *tube.Job) {
		w := wake{client: c.ID(), outcome: outcome}
		if job != nil {
			if w.job = job.ID; r.postpones {
				r.scheduler.Postpone(c, job.ID)
			}
		}
		r.wakes = append(r.wakes, w)
	}}
}

func (r *rig) load(now tube.Time, config tube.Config) *tube.Loader {
	loader := tube.NewLoader(now, config)
	for _, replay := range r.journal.records {
		replay(loader)
	}
	return loader
}

// restart returns a rig that has only what the journal was told.
func (r *rig) restart(now tube.Time) *rig {
	next := &rig{journal: r.journal, policies: r.policies}
	config := next.config()
	next.scheduler = hostOf(r.load(now, config).Finish(r.journal), config)
	next.scheduler.late = r.scheduler.late
	return next
}

func (r *rig) setPolicies(policies []tube.Policy) {
	r.policies = policies
	r.scheduler.SetPolicies(policies)
	r.scheduler.catchUp()
}

func (r *rig) connect() *tube.Client {
	r.connected++
	return r.scheduler.Connect(r.connected)
}

// advanceTo sets the clock to some time after the start.
func (r *rig) advanceTo(elapsed tube.Time) { r.scheduler.Advance(start+elapsed, math.MaxInt) }

// expectWakes checks the wakes since it was last called.
func (r *rig) expectWakes(t failer, want ...wake) {
	t.Helper()
	equalSlices(t, "wakes", r.wakes, want)
	r.wakes = nil
}

// expectEmptying deletes all jobs, which only the client may hold, and expects all
// their memory to come back once no reservation counts against a rate.
func (r *rig) expectEmptying(t failer, c *tube.Client) {
	t.Helper()
	s := r.scheduler
	var ids []uint64
	for _, job := range s.Scan(0) {
		ids = append(ids, job.ID)
	}
	for _, id := range ids {
		equal(t, "deleted", s.Delete(c, id), true)
	}
	s.Advance(s.Now()+3600*tube.Second, math.MaxInt)
	equal(t, "check", s.Check(), nil)
	equal(t, "bodies", len(s.bodies), 0)
	equal(t, "memory", s.Memory()-s.KeyMemory(), 0)
}

type memoryJournal struct {
	file    uint32
	full    bool // it has no room to grow
	records []func(*tube.Loader)
}

func (j *memoryJournal) add(record func(*tube.Loader)) { j.records = append(j.records, record) }

func (j *memoryJournal) Store(job *tube.Job, body []byte) tube.Receipt {
	kept := *job
	body, kept.Receipt = bytes.Clone(body), tube.Receipt{File: j.file}
	j.add(func(l *tube.Loader) { l.Store(&kept, body) })
	return kept.Receipt
}

func (j *memoryJournal) Update(job *tube.Job) tube.Receipt {
	id, status := job.ID, job.Status
	j.add(func(l *tube.Loader) { l.Update(id, &status) })
	return job.Receipt
}

func (j *memoryJournal) Move(job *tube.Job) tube.Receipt {
	kept := *job
	j.add(func(l *tube.Loader) { l.Move(&kept) })
	return job.Receipt
}

func (j *memoryJournal) Delete(id uint64, _ tube.Receipt) {
	j.add(func(l *tube.Loader) { l.Delete(id) })
}

func (j *memoryJournal) Pause(name string, length uint32, until tube.Time) {
	j.add(func(l *tube.Loader) { l.Pause(name, length, until) })
}

func (j *memoryJournal) PauseGroup(name, group string, length uint32, until tube.Time) {
	j.add(func(l *tube.Loader) { l.PauseGroup(name, group, length, until) })
}

func (j *memoryJournal) Schedule(name string, state tube.Schedule) {
	j.add(func(l *tube.Loader) { l.Schedule(name, state) })
}

func (j *memoryJournal) HasRoom(toGrow bool) bool { return !toGrow || !j.full }

// A failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func equal[T comparable](t failer, what string, got, want T) {
	if got != want {
		t.Helper()
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func equalSlices[T comparable](t failer, what string, got, want []T) {
	if !slices.Equal(got, want) {
		t.Helper()
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
