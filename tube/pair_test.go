package tube_test

import (
	"iter"
	"math"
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

	drawnPolicies *rapid.Generator[tube.Policy]
	lateKeys      bool // they do not follow each action

	snapshot *tube.Snapshot // begun, and not yet written
	digest   uint64         // at its beginning
	restored bool           // the scheduler is from a snapshot, and has no journal
}

func newPair() *pair {
	p := &pair{rig: newRig(), model: newModel(start), drawnPolicies: policies}
	p.scheduler.SetSchedules(map[string]uint32{scheduleName: 0}, start)
	p.model.schedule.Last, p.scheduler.late = start, true
	return p
}

func (p *pair) connect() { p.model.connect(p.rig.connect().ID()) }

// compare follows every action, and looks at all that a caller can see.
func (p *pair) compare(t *rapid.T) {
	s, m := p.scheduler, p.model
	if m.settle(); !p.lateKeys {
		p.catchUp(t)
	}
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	p.expectWakes(t, m.wakes...)
	m.wakes = nil
	equal(t, "next alarm", s.NextAlarm(), m.nextTimer().at)
	for id := range m.puts + 2 {
		p.sameJob(t, s.Describe(id), m.job(id))
	}
	for _, mc := range m.clients {
		c := s.Client(mc.id)
		equal(t, "unconfirmed job", c.Unconfirmed(), mc.unconfirmed)
		equal(t, "used tube", c.Used(), mc.used)
		equalSlices(t, "watched tubes", slices.Collect(c.Watched()), mc.watched)
		for _, state := range allStates {
			p.sameJob(t, s.First(c, state), m.head(mc.used, state))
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
	equal(t, name+" servable", stats.Servable, m.servable(name))
	equal(t, name+" policy's counters", stats.PolicyStats, mt.PolicyStats)
	equal(t, name+" using", stats.Using, len(using(m.clients, name)))
	equal(t, name+" watching", stats.Watching, len(watching(m.clients, name)))
	equal(t, name+" waiting", stats.Waiting, len(filter(m.waiters, func(c *modelClient) bool { return slices.Contains(c.sources(), name) })))
	equal(t, name+" puts", stats.Puts, mt.puts)
	equal(t, name+" deletes", stats.Deletes, mt.deletes)
	equal(t, name+" pauses", stats.Pauses, mt.pauses)
	equal(t, name+" pause", stats.Pause, mt.pause)
	equal(t, name+" pause left", stats.PauseLeft, max(0, mt.resumeAt-m.now))
	equal(t, name+" oldest", p.scheduler.OldestWait(name), m.oldest(m.jobsIn(name)))
	equal(t, name+" waited", stats.Waited, m.oldest(m.inTurns(name, 1)))
	equal(t, name+" groups", stats.Groups, len(without(m.groupNames(name), "")))
	if len(m.policy(name).GroupBy) > 0 {
		equal(t, name+" keyless jobs", stats.KeylessJobs, len(m.members(name, "-")))
	}
	sameList(t, name+" ready jobs", m.inTurns(name, math.MaxInt), func(from tube.Cursor) iter.Seq2[tube.Cursor, *tube.Job] {
		return p.scheduler.Jobs(name, tube.Ready, from)
	})
	p.compareGroups(t, name)
}

func (p *pair) compareGroups(t *rapid.T, name string) {
	m, backlog := p.model, math.MaxInt
	var listed []string
	for got := range p.scheduler.Groups(name) {
		want := m.groupStats(name, got.Name)
		equal(t, name+" listed group", got, want)
		got, _ = p.scheduler.Group(name, want.Name)
		equal(t, name+" group", got, want)
		equal(t, name+" groups are listed by backlog", got.Jobs[tube.Ready]+got.Jobs[tube.Delayed] <= backlog, true)
		listed, backlog = append(listed, got.Name), got.Jobs[tube.Ready]+got.Jobs[tube.Delayed]
		sameList(t, name+" group's jobs", m.groupQueue(name, got.Name), func(from tube.Cursor) iter.Seq2[tube.Cursor, *tube.Job] {
			return p.scheduler.GroupJobs(name, got.Name, from)
		})
	}
	slices.Sort(listed)
	equalSlices(t, name+" groups", listed, m.listedGroups(name))
}

func sameList(t *rapid.T, what string, modelled []*modelJob, list func(tube.Cursor) iter.Seq2[tube.Cursor, *tube.Job]) {
	t.Helper()
	var want []uint64
	for _, j := range modelled {
		want = append(want, j.ID)
	}
	equalSlices(t, what, readPages(3, list), want)
}

// readPages returns the ids of a list, which it reads so many at a time.
func readPages(size int, list func(tube.Cursor) iter.Seq2[tube.Cursor, *tube.Job]) (ids []uint64) {
	for from, more := (tube.Cursor{}), true; more; {
		more = false
		for at, job := range list(from) {
			if ids, from = append(ids, job.ID), at; len(ids)%size == 0 {
				more = true
				break
			}
		}
	}
	return ids
}

// compareAfterRestart expects the journal to bring back the same jobs, keys, pauses
// and schedule, with nothing reserved. The jobs must then expire on time.
func (p *pair) compareAfterRestart(t *rapid.T) {
	m := p.model
	p.postpones, m.postpones = false, false
	for _, mc := range m.clients {
		p.takeBack(mc)
	}
	p.catchUp(t)
	if p.restored {
		p.journal = &memoryJournal{file: 1}
		p.scheduler.Record(p.journal)
	}
	p.rig = p.restart(m.now)
	s := p.scheduler
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	m.restart()
	equalSlices(t, "keyless jobs", s.allKeyless(), m.keyless()) // only jobs that have just come back
	equal(t, "schedule", s.Schedule(scheduleName), tube.Schedule{Last: m.schedule.Last, Job: m.schedule.Job})
	for id := range m.puts + 2 {
		p.sameJob(t, s.Describe(id), m.job(id))
	}
	c := s.Connect(1)
	for _, mt := range m.tubes {
		s.Use(c, mt.name)
		stats, _ := s.TubeStats(mt.name)
		equal(t, mt.name+" pause left", stats.PauseLeft, max(0, mt.resumeAt-m.now))
		for _, state := range allStates {
			if state != tube.Ready || len(m.policy(mt.name).GroupBy) == 0 { // the groups' turns are forgotten
				p.sameJob(t, s.First(c, state), m.head(mt.name, state))
			}
		}
		p.compareGroups(t, mt.name)
	}
	m.advance(m.now + ticks.Draw(t, "tick"))
	s.Advance(m.now, math.MaxInt)
	for id := range m.puts + 2 {
		p.sameJob(t, s.Describe(id), m.job(id))
	}
	s.SetPolicies(nil)
	equal(t, "next id", s.Put(c, 0, 0, 1, nil), m.puts+1)
	p.expectEmptying(t, c)
}

func counts(jobs []*modelJob) (c tube.Counts) {
	for _, j := range jobs {
		if c.ByState[j.State]++; j.State == tube.Ready && j.Priority < 1024 {
			c.Urgent++
		}
	}
	return c
}

func (p *pair) sameJob(t *rapid.T, job *tube.Job, modelled *modelJob) {
	t.Helper()
	var got, want facts
	if job != nil {
		got = facts{
			ID: job.ID, Tube: job.Tube, Origin: job.Origin, Group: job.Group, Body: string(p.scheduler.bodies[job.ID]),
			State: job.State, Created: job.Created, At: job.At,
			Priority: job.Priority, Delay: job.Delay, TTR: job.TTR, Attempts: job.Attempts,
			Reserves: job.Reserves, Timeouts: job.Timeouts, Releases: job.Releases, Buries: job.Buries, Kicks: job.Kicks,
		}
	}
	if modelled != nil {
		want = modelled.facts
	}
	if equal(t, "job", got, want); job != nil {
		waited := modelled.waited
		if modelled.ages() {
			waited += modelled.At - modelled.agesSince
		}
		equal(t, "waited by the job's time", job.Waited, waited)
	}
}
