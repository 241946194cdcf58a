package history

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// A model is the plain list of events that a store must agree with.
type model struct {
	*rig
	random *rand.Rand
	events []*Event
	live   []*modelJob
	lastID uint64
	erased []uint64
}

type modelJob struct {
	id       uint64
	tube     string
	held     bool
	reported payload.Outcome
}

func (m *model) record(j *modelJob, kind tube.EventKind) *Event {
	m.add(j.id, j.tube, kind)
	e := &Event{Kind: kind, At: wallTime(), Job: tube.Job{ID: j.id, Tube: j.tube}, Failure: kind == tube.EventBury}
	m.events = append(m.events, e)
	return e
}

func tell(e *Event, outcome payload.Outcome) {
	if outcome != payload.Deleted && e.Outcome != payload.Failed {
		e.Outcome, e.Reason, e.Failure = outcome, []byte(reasonOf(e.Job.ID)), e.Failure || outcome == payload.Failed
	}
}

func (m *model) maybeFlush() {
	if m.random.IntN(2) == 0 {
		m.flush()
	}
}

func (m *model) advance(i int) {
	j, outcome := m.live[i], payload.Outcome(1+m.random.IntN(3))
	switch {
	case !j.held:
		m.record(j, tube.EventReserve)
		if j.held, j.reported = true, payload.Deleted; m.random.IntN(3) == 0 {
			m.maybeFlush()
			m.report(j.id, true, outcome)
			j.reported = outcome
		}
	default:
		e := m.record(j, []tube.EventKind{tube.EventRelease, tube.EventBury, tube.EventDelete, tube.EventDelete}[m.random.IntN(4)])
		if tell(e, j.reported); m.random.IntN(2) == 0 {
			m.maybeFlush()
			m.report(j.id, false, outcome)
			tell(e, outcome)
		}
		if j.held = false; e.Ends() {
			m.live = slices.Delete(m.live, i, i+1)
		}
	}
}

// expected returns the events that are within their time, oldest first.
func (m *model) expected(bodies bool, takes func(*Event) bool) (events []Event) {
	for _, e := range m.events {
		keep, age := byName(e.Job.Tube), wallTime()-e.At
		if age < keep.Events && takes(e) {
			events = append(events, *e)
			events[len(events)-1].HasBody = bodies && e.Ends() && (e.Failure || age < keep.Bodies)
		}
	}
	return events
}

func (m *model) compare() {
	flip := func() bool { return m.random.IntN(2) == 0 }
	q := Query{Finished: flip(), Failures: flip(), Bodies: flip()}
	if flip() {
		q.Tube, q.Since = func(name string) bool { return name == "mail" }, wallTime()-tube.Time(m.random.Int64N(int64(day)))
	}
	want := m.expected(q.Bodies, func(e *Event) bool {
		return isOutcome(e.Kind) && (!q.Finished || e.Ends()) && (!q.Failures || e.Failure) && (q.Tube == nil || q.Tube(e.Job.Tube)) && e.At >= q.Since
	})
	slices.Reverse(want)
	got := m.scan(q)
	m.expect(describe(got...), describe(want...))
	for _, e := range got {
		if e.HasBody && !bytes.Equal(e.Body, bodyOf(e.Job.ID)) || string(e.Class) != `App\Jobs\Ship` {
			m.t.Fatalf("job %d has class %s and body %s", e.Job.ID, e.Class, e.Body)
		}
	}
	if len(got) > 0 {
		i := m.random.IntN(len(got))
		q.Before = got[i].Sequence
		m.expect(describe(m.scan(q)...), describe(want[i+1:]...))
	}

	id := 1 + m.random.Uint64N(m.lastID+1)
	ofJob := func(e *Event) bool { return e.Job.ID == id }
	m.expect(m.timeline(id), describe(m.expected(false, ofJob)...))
	want = m.expected(true, ofJob)
	m.expect(m.last(id), describe(want[max(0, len(want)-1):]...))
	if slices.ContainsFunc(want, func(e Event) bool { return e.Kind != tube.EventReserve }) {
		m.expect(m.story(0, fmt.Sprint("uuid-", id)), m.timeline(id))
	}
}

// checkDisk looks for what should have gone by now.
func (m *model) checkDisk() {
	var all []byte
	for _, data := range m.dir.Files() {
		all = append(all, data...)
	}
	gone := slices.Clone(m.erased)
	for _, e := range m.events {
		keep := byName(e.Job.Tube).Bodies
		if e.Failure {
			keep = byName(e.Job.Tube).Events
		}
		if e.Ends() && wallTime() > e.At+keep+lag(keep) {
			gone = append(gone, e.Job.ID)
		}
	}
	for _, id := range gone {
		if bytes.Contains(all, []byte(secret(id))) {
			m.t.Fatalf("the body of job %d is still on the disk", id)
		}
	}
	if size := m.dir.Size(); size > m.Stats().Bytes+1024 { // the state is not counted
		m.t.Fatalf("the files take %d bytes, and %d are counted", size, m.Stats().Bytes)
	}
}

func (m *model) step() {
	switch n := m.random.IntN(100); {
	case n < 20 || len(m.live) == 0:
		m.lastID++
		j := &modelJob{id: m.lastID, tube: []string{"mail", "orders", "brief", "off"}[m.random.IntN(4)]}
		m.live = append(m.live, j)
		m.record(j, tube.EventPut)
	case n < 85:
		m.advance(m.random.IntN(len(m.live)))
	case n < 91:
		m.compare()
	case n < 96:
		m.wait([]time.Duration{time.Second, 4 * time.Minute, 25 * time.Minute, 2 * day}[m.random.IntN(4)])
		m.checkDisk()
	case n < 98:
		for _, j := range m.live { // whose reports last only while the history has the job
			if len(m.expected(false, func(e *Event) bool { return e.Job.ID == j.id })) == 0 && j.reported != payload.Deleted {
				return
			}
		}
		m.restart()
	default:
		if ends := m.expected(true, (*Event).Ends); len(ends) > 0 {
			if e := ends[m.random.IntN(len(ends))]; e.HasBody {
				n, err := m.erase(e.Job.ID)
				m.check(err)
				m.expect(fmt.Sprint(n), "1")
				m.events = slices.DeleteFunc(m.events, func(other *Event) bool { return other.Job.ID == e.Job.ID })
				m.erased = append(m.erased, e.Job.ID)
				m.checkDisk()
			}
		}
	}
}

func TestStoreAgreesWithAModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withRig(t, 256<<10<<(seed%4), func(r *rig) {
				m := model{rig: r, random: rand.New(rand.NewPCG(seed, 0))}
				for range 1000 {
					m.step()
				}
				if stats := m.Stats(); stats.Errors+stats.Evictions > 0 {
					r.t.Fatalf("%+v", stats)
				}
			})
		})
	}
}
