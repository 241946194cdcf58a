package supervisor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A team is supervisors on a fake clock, which see each other's status of a second ago.
type team struct {
	now      time.Time
	planners []*planner
	seen     []status
	reading  reading
	busy     map[int]bool // such a worker does not exit when it is stopped
	hung     bool         // no worker takes a job
	crashing func(p *planner, w *worker) bool

	starts, stops int
}

func newTeam(limits ...Limits) *team {
	m := &team{now: time.Unix(1000, 0), busy: map[int]bool{}, crashing: func(*planner, *worker) bool { return false }}
	for _, l := range limits {
		l.Cooldown = 30 * time.Second
		m.planners = append(m.planners, &planner{Limits: l})
	}
	return m
}

func (m *team) run(length time.Duration) {
	for range length / pollEvery {
		if m.now.Nanosecond() == 0 {
			m.seen = nil
			for i, p := range m.planners {
				m.seen = append(m.seen, p.status())
				m.seen[i].id = fmt.Sprint(i)
			}
		}
		for i, p := range m.planners {
			m.reading.others = slices.Delete(slices.Clone(m.seen), i, i+1)
			p.follow(m.now, fmt.Sprint(i), m.read())
			m.stops += len(p.stops(m.now, func(id int) bool { return m.busy[id] }))
			for _, w := range slices.Clone(p.workers) {
				if w.stopping() && !m.busy[w.id] || m.crashing(p, w) {
					p.exited(m.now, w.id, false)
				}
			}
			m.starts += len(p.starts(m.now.Add(time.Millisecond)))
		}
		m.now = m.now.Add(pollEvery)
	}
}

// read returns the reading once each free worker has reserved a job.
func (m *team) read() *reading {
	r, free := m.reading, -m.reading.reserved
	for _, p := range m.planners {
		free += len(slices.DeleteFunc(p.active(), func(w *worker) bool { return m.hung || m.crashing(p, w) }))
	}
	taken := max(0, min(free, r.servable))
	r.servable, r.reserved = r.servable-taken, r.reserved+taken
	return &r
}

func (m *team) expect(t *testing.T, when string, want ...int) {
	t.Helper()
	var got []int
	for _, p := range m.planners {
		got = append(got, len(p.workers))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: %v workers, want %v", when, got, want)
	}
}

func (m *team) expectIDs(t *testing.T, want ...int) {
	t.Helper()
	var got []int
	for _, w := range m.planners[0].workers {
		got = append(got, w.id)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the workers are %v, want %v", got, want)
	}
}

func TestGrowsFastAndShrinksSlowly(t *testing.T) {
	for _, limits := range []Limits{{Max: 2}, {Min: 2, Max: 20}, {Max: 4096}} {
		m := newTeam(limits)
		m.run(time.Minute)
		m.expect(t, "without jobs", limits.Min)
		m.reading.servable = 10_000
		m.run(4 * time.Second)
		m.expect(t, "with a backlog", limits.Max)
		m.reading.servable = 0
		m.run(29 * time.Second)
		m.expect(t, "in the cooldown", limits.Max)
		m.run(2 * time.Second)
		m.expect(t, "after one step", limits.Max-divideUp(limits.Max-limits.Min, 4))
		m.run(2 * time.Minute)
		m.expect(t, "in the end", limits.Min)
	}
}

func TestOneJobAtATimeGetsOneWorkerAtOnceAndForGood(t *testing.T) {
	m := newTeam(Limits{Max: 9}, Limits{Max: 9}, Limits{Max: 9})
	m.reading.servable = 1
	m.run(pollEvery)
	m.expect(t, "after one poll", 1, 0, 0)
	for i := range 1000 {
		m.reading.servable, m.reading.reserved = i%3/2, i%3%2
		m.run(pollEvery)
	}
	if m.starts != 1 || m.stops != 0 {
		t.Errorf("%d starts and %d stops", m.starts, m.stops)
	}
}

func TestSupervisorsShareTheNeedAndSettle(t *testing.T) {
	m := newTeam(Limits{Max: 2}, Limits{Min: 3, Max: 20}, Limits{Max: 20})
	for _, step := range [][]int{{12, 2, 5, 5}, {100, 2, 20, 20}, {5, 1, 3, 1}, {0, 0, 3, 0}} {
		m.reading.servable = step[0]
		m.run(3 * time.Minute)
		m.expect(t, fmt.Sprint("a need of ", step[0]), step[1:]...)
	}
	if m.starts != 42 {
		t.Errorf("%d starts", m.starts)
	}
}

func TestANewcomerReplacesNoWorker(t *testing.T) {
	m := newTeam(Limits{Max: 9})
	m.reading.reserved = 6
	m.run(time.Minute)
	m.planners = append(m.planners, &planner{Limits: Limits{Max: 9}})
	m.run(5 * time.Minute)
	m.expect(t, "under the same need", 6, 0)
	m.reading.servable = 2
	m.run(time.Minute)
	m.expect(t, "under a greater one", 6, 2)
}

func TestOnlyIdleWorkersAreStoppedToShrink(t *testing.T) {
	m := newTeam(Limits{Max: 4})
	m.reading.servable = 4
	m.run(5 * time.Second)
	m.reading.servable, m.busy = 0, map[int]bool{2: true, 4: true}
	m.run(time.Minute)
	m.expectIDs(t, 2, 4)
	if m.stops != 2 {
		t.Errorf("%d stops", m.stops)
	}
}

func TestKeepsItsWorkersWhileTheServerIsAway(t *testing.T) {
	m := newTeam(Limits{Max: 9})
	m.reading.servable = 3
	m.run(5 * time.Second)
	m.reading = reading{err: errUnfit}
	m.planners[0].exited(m.now, 1, true)
	m.run(time.Hour)
	m.expectIDs(t, 2, 3, 4)
	m.reading = reading{}
	m.run(29 * time.Second)
	m.expect(t, "soon after its return", 3)
}

func TestCrashesBackOffAndOthersTakeOver(t *testing.T) {
	m := newTeam(Limits{Max: 9}, Limits{Max: 9})
	m.crashing = func(p *planner, _ *worker) bool { return p == m.planners[0] }
	m.reading.servable = 1
	m.run(5 * time.Minute)
	m.expect(t, "while one's workers crash", 0, 1)
	m.reading.servable, m.starts = 2, 0
	m.planners = m.planners[:1]
	m.run(5 * time.Minute)
	if m.starts < 18 || m.starts > 22 {
		t.Errorf("%d starts in 5 minutes, want two every 30 seconds", m.starts)
	}
	m.crashing = func(*planner, *worker) bool { return false }
	m.run(time.Minute)
	if m.expect(t, "once mended", 2); m.planners[0].crashes != 0 {
		t.Error("the crashes are not forgotten")
	}
}

func TestASuccessfulExitIsNoCrash(t *testing.T) {
	m := newTeam(Limits{Max: 1})
	m.reading.servable = 50
	for id := 1; id < 50; id++ {
		m.run(pollEvery)
		m.expectIDs(t, id)
		if m.planners[0].exited(m.now, id, true) {
			t.Fatal("it counts as a crash")
		}
	}
}

func TestReplacementGoesInTurnAndIdleFirst(t *testing.T) {
	m := newTeam(Limits{Min: 3, Max: 3})
	m.run(time.Minute)
	m.busy[1] = true
	m.planners[0].replaceAll()
	m.run(time.Second)
	m.expectIDs(t, 1, 3, 4)
	m.run(time.Minute)
	m.expectIDs(t, 1, 4, 5)
	m.busy[1] = false
	m.run(time.Minute)
	m.expectIDs(t, 4, 5, 6)
}

func TestABadDeployLeavesTheOldWorkers(t *testing.T) {
	m := newTeam(Limits{Min: 3, Max: 3})
	m.run(time.Minute)
	m.crashing = func(_ *planner, w *worker) bool { return !w.outdated }
	m.planners[0].replaceAll()
	if m.run(time.Hour); m.stops != 1 {
		t.Errorf("%d workers were stopped", m.stops)
	}
}

func TestASilentSupervisorIsLeftOut(t *testing.T) {
	r, now := roster{}, time.Unix(0, 0)
	for beat := range 9 {
		name := status{id: "live", max: 1, beat: beat + 1}.name("x")
		live, _ := parseStatus(name, "x")
		if _, ok := parseStatus(name, "y"); ok {
			t.Fatal("it joins another team")
		}
		alive := r.update(now.Add(time.Duration(beat)*time.Second), []status{live, {id: "live"}, {id: "frozen"}})
		if !slices.Contains(alive, live) || len(alive) == 2 != (beat < 4) {
			t.Errorf("after %d seconds: %v", beat, alive)
		}
	}
}

type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestEachLineIsOneWrite(t *testing.T) {
	var got writes
	long, endless := strings.Repeat("x", 100_000)+"\n", strings.Repeat("y", maxLine)
	new(output).copyLines(&got, strings.NewReader("a\n"+long+endless+"end"))
	if !slices.Equal(got, writes{"a\n", long, endless + "\n", "end\n"}) {
		t.Errorf("got %.20q", got)
	}
}
