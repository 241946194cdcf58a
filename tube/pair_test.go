package tube_test

import (
	"slices"

	"pgregory.net/rapid"

	"beanpole/tube"
)

const scheduleName = "tick"

var allStates = []tube.State{tube.Ready, tube.Reserved, tube.Delayed, tube.Buried}

// A pair is a scheduler and a model that are given the same commands.
type pair struct {
	*rig
	model *model

	snapshot *tube.Snapshot // begun, and not yet written
	digest   uint64         // at its beginning
	restored bool           // the scheduler is from a snapshot, and has no journal
}

func newPair() *pair {
	p := &pair{rig: newRig(), model: newModel(start)}
	p.scheduler.SetSchedules(map[string]uint32{scheduleName: 0}, start)
	p.model.schedule.Last = start
	return p
}

func (p *pair) connect() { p.model.connect(p.rig.connect().ID()) }

// compare follows every action, and looks at all that a caller can see.
func (p *pair) compare(t *rapid.T) {
	s, m := p.scheduler, p.model
	m.settle()
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	p.expectWakes(t, m.wakes...)
	m.wakes = nil
	equal(t, "next alarm", s.NextAlarm(), m.nextTimer().at)
	for id := range m.puts + 2 {
		sameJob(t, s.Peek(id), m.job(id))
	}
	for _, mc := range m.clients {
		c := s.Client(mc.id)
		equal(t, "used tube", c.Used(), mc.used)
		equalSlices(t, "watched tubes", slices.Collect(c.Watched()), mc.watched)
		for _, state := range allStates {
			sameJob(t, s.PeekFirst(c, state), first(m.queue(mc.used, state)))
		}
	}
	var names []string
	for _, mt := range m.tubes {
		names = append(names, mt.name)
		p.compareTube(t, mt)
	}
	equalSlices(t, "tubes", slices.Collect(s.Tubes()), names)

	stats := s.Stats()
	equal(t, "jobs", stats.Jobs, counts(m.jobs))
	equal(t, "tube count", stats.Tubes, len(m.tubes))
	equal(t, "connections", stats.Connections, len(m.clients))
	equal(t, "producers", stats.Producers, len(filter(m.clients, func(c *modelClient) bool { return c.producer })))
	equal(t, "workers", stats.Workers, len(filter(m.clients, func(c *modelClient) bool { return c.worker })))
	equal(t, "waiting", stats.Waiting, len(m.waiters))
	equal(t, "total connections", stats.TotalConnections, p.connected)
	equal(t, "puts", stats.Puts, m.puts)
	equal(t, "timeouts", stats.Timeouts, m.timeouts)
	equal(t, "what policies did", stats.PolicyStats, m.totals)
	equal(t, "schedule", s.Schedule(scheduleName), m.schedule)
}

func (p *pair) compareTube(t *rapid.T, mt *modelTube) {
	m, name := p.model, mt.name
	stats, ok := p.scheduler.TubeStats(name)
	equal(t, name+" exists", ok, true)
	equal(t, name+" jobs", stats.Jobs, counts(m.jobsIn(name)))
	equal(t, name+" gate", stats.Gate, m.gate(name))
	equal(t, name+" policy's counters", stats.PolicyStats, mt.PolicyStats)
	equal(t, name+" using", stats.Using, len(using(m.clients, name)))
	equal(t, name+" watching", stats.Watching, len(watching(m.clients, name)))
	equal(t, name+" waiting", stats.Waiting, len(filter(m.waiters, func(c *modelClient) bool { return slices.Contains(c.sources(), name) })))
	equal(t, name+" puts", stats.Puts, mt.puts)
	equal(t, name+" deletes", stats.Deletes, mt.deletes)
	equal(t, name+" pauses", stats.Pauses, mt.pauses)
	equal(t, name+" pause", stats.Pause, mt.pause)
	equal(t, name+" pause left", stats.PauseLeft, max(0, mt.resumeAt-m.now))
}

// compareAfterRestart expects the journal to bring back the same jobs, pauses
// and schedule, with nothing reserved.
func (p *pair) compareAfterRestart(t *rapid.T) {
	m := p.model
	if p.restored {
		p.journal = &memoryJournal{file: 1}
		p.scheduler.Record(p.journal)
	}
	s := p.restart(m.now).scheduler
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	m.restart()
	equal(t, "schedule", s.Schedule(scheduleName), tube.Schedule{Last: m.schedule.Last, Job: m.schedule.Job})
	for id := range m.puts + 2 {
		sameJob(t, s.Peek(id), m.job(id))
	}
	c := s.Connect(1)
	for _, mt := range m.tubes {
		s.Use(c, mt.name)
		stats, _ := s.TubeStats(mt.name)
		equal(t, mt.name+" pause left", stats.PauseLeft, max(0, mt.resumeAt-m.now))
		for _, state := range allStates {
			sameJob(t, s.PeekFirst(c, state), first(m.queue(mt.name, state)))
		}
	}
	s.SetPolicies(nil)
	equal(t, "next id", s.Put(c, 0, 0, 1, nil), m.puts+1)
}

func counts(jobs []*modelJob) (c tube.Counts) {
	for _, j := range jobs {
		if c.ByState[j.State]++; j.State == tube.Ready && j.Priority < 1024 {
			c.Urgent++
		}
	}
	return c
}

func sameJob(t *rapid.T, job *tube.Job, modelled *modelJob) {
	t.Helper()
	var got, want facts
	if job != nil {
		got = facts{
			ID: job.ID, Tube: job.Tube, Origin: job.Origin, Body: string(job.Body), State: job.State, Created: job.Created,
			Priority: job.Priority, Delay: job.Delay, TTR: job.TTR, Attempts: job.Attempts,
			Reserves: job.Reserves, Timeouts: job.Timeouts, Releases: job.Releases, Buries: job.Buries, Kicks: job.Kicks,
		}
		if job.State == tube.Delayed || job.State == tube.Reserved {
			got.Due = job.At
		}
	}
	if modelled != nil {
		want = modelled.facts
	}
	equal(t, "job", got, want)
}
