package history

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"beanpole/tube"
)

const hour = 3600 * tube.Second

// A rig is a history with a clock, and its tubes' times.
type rig struct {
	*History
	keeps map[string]tube.Time
	now   tube.Time
}

func newRig(limit int64, keeps map[string]tube.Time) *rig {
	r := &rig{keeps: keeps, now: 1_800_000_000 * tube.Second}
	r.History = New(limit, func(name string) tube.Time { return r.keeps[name] })
	return r
}

func (r *rig) add(kind tube.EventKind, id uint64, name, to string, body []byte) {
	r.now++
	job := tube.Job{ID: id, Tube: name, Created: r.now - 5, TTR: 60, Size: uint32(len(body))}
	r.Add(&tube.Event{Kind: kind, Job: &job, To: to}, body, r.now, Client{Name: "worker"})
}

func (r *rig) events(id uint64) []Event {
	timeline := r.Timeline(id, MaxEvents, r.now)
	for ended := false; !ended; {
		ended = timeline.Step(7)
	}
	return timeline.Events()
}

func (r *rig) trim() {
	for r.NextTrim() <= r.now {
		r.Trim(r.now)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// A noted is an event as the test remembers it.
type noted struct {
	kind tube.EventKind
	id   uint64
	tube string
	at   tube.Time
	body []byte
}

func TestWhatIsReadIsWhatWasAddedAndNotYetEvicted(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit := int64(64<<10) << seed
		names := []string{"a", "b", "c", strings.Repeat("d", 200), "off"}
		r := newRig(limit, map[string]tube.Time{"a": 2 * tube.Second, "b": 3 * tube.Second, "c": hour, names[3]: hour})
		var all []noted
		for step := range 4000 {
			one := noted{kind: tube.EventKind(random.IntN(int(tube.EventDelete) + 1)), id: uint64(step/8 + random.IntN(20)), tube: names[random.IntN(5)]}
			one.body = bytes.Repeat([]byte{byte(step), byte(step >> 8), 1}, random.IntN(1<<random.IntN(14)))
			r.now += tube.Time(random.Int64N(int64(tube.Second / 200)))
			r.add(one.kind, one.id, one.tube, "", one.body)
			one.at = r.now
			all = append(all, one)
			if r.trim(); r.Memory() > limit {
				t.Fatalf("seed %d: %d bytes are over the limit of %d", seed, r.Memory(), limit)
			}
			if step%1000 == 999 {
				r.compare(t, all, names)
			}
		}
		r.now += hour
		r.trim()
		expect(t, "memory in the end", r.Memory(), 0)
		expect(t, "the timer in the end", r.NextTrim(), tube.Never)
	}
}

// compare requires all events that are within their time and after the last eviction,
// and allows no others but evicted ones.
func (r *rig) compare(t *testing.T, all []noted, names []string) {
	t.Helper()
	byTime, found, outcomes := map[tube.Time]*noted{}, map[tube.Time]bool{}, map[tube.Time]bool{}
	for i := range all {
		byTime[all[i].at] = &all[i]
	}
	check := func(e *Event) {
		want := byTime[e.At]
		expect(t, "the event", fmt.Sprint(e.Kind, e.Job.ID, e.Job.Tube, e.Client.Name), fmt.Sprint(want.kind, want.id, want.tube, "worker"))
		expect(t, "it is within its time", e.At+r.keeps[want.tube] > r.now, true)
		body, ok := r.Body(e)
		expect(t, "it has its body", ok, e.Ends() && int64(len(want.body)) <= r.limit/maxBodyShare)
		expect(t, "the body is whole", !ok || bytes.Equal(body, want.body), true)
	}
	for id := range uint64(len(all)/8 + 20) {
		events := r.events(id)
		for i := range events {
			check(&events[i])
			expect(t, "its job, in order", events[i].Job.ID == id && (i == 0 || events[i-1].At < events[i].At), true)
			found[events[i].At] = true
		}
	}
	for _, name := range names {
		for o, last := r.Outcomes(name, tube.Cursor{}, r.now), tube.Never; o.Next() != nil; o = r.Outcomes(name, o.Cursor(), r.now) {
			check(&o.event)
			expect(t, "its tube, newest first", o.event.Job.Tube == name && o.event.At < last, true)
			last, outcomes[o.event.At] = o.event.At, true
		}
	}
	for _, one := range all {
		if one.at > r.evictedTo && one.at+r.keeps[one.tube] > r.now {
			expect(t, "found by id and by tube", [2]bool{found[one.at], outcomes[one.at]}, [2]bool{true, isOutcome(one.kind)})
		}
	}
}

func TestABusyTubeWithAShortTimeLeavesAnotherItsHistory(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"busy": tube.Second, "rare": hour})
	r.add(tube.EventDelete, 1, "rare", "", []byte("precious"))
	for id := range uint64(10_000) {
		r.now += tube.Second / 100
		r.add(tube.EventDelete, id+2, "busy", "", make([]byte, 1000))
		r.trim()
	}
	expect(t, "events", len(r.events(1)), 1)
	expect(t, "evictions", r.Stats(r.now).Evictions, 0)
	expect(t, "reach", r.Stats(r.now).Reach/tube.Second, 100)
}

func TestAReloadAppliesToWhatIsThere(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"longer": tube.Second, "shorter": hour, "dropped": hour})
	for i, name := range []string{"longer", "shorter", "dropped"} {
		r.add(tube.EventPut, uint64(i), name, "", nil)
	}
	before := r.Memory()
	r.keeps = map[string]tube.Time{"longer": hour, "shorter": 5 * tube.Second}
	r.Reload()
	counts := func() [3]int { r.trim(); return [...]int{len(r.events(0)), len(r.events(1)), len(r.events(2))} }
	expect(t, "events at once", counts(), [...]int{1, 1, 0})
	r.now += 10 * tube.Second
	expect(t, "events later", counts(), [...]int{1, 0, 0})
	expect(t, "a page was freed", r.used < before*3/4, true)
}

func TestAMoveIsKeptForAsLongAsEitherTubeWantsAndShownOnce(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"short": tube.Second, "long": hour})
	r.add(tube.EventDeadLetter, 1, "short", "long", nil)
	expect(t, "events", len(r.events(1)), 1)
	expect(t, "an outcome where it went", r.Outcomes("long", tube.Cursor{}, r.now).Next(), nil)
	r.now += 5 * tube.Second
	r.trim()
	expect(t, "events later", len(r.events(1)), 1)
}

func TestATimelineHasTheLatestEvents(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"a": tube.Second, "b": hour})
	for i := range 3 * MaxEvents {
		r.add(tube.EventRelease, 1, []string{"a", "b"}[i%2], "", nil)
	}
	events := r.events(1)
	expect(t, "the first and the last", [2]tube.Time{events[0].At, events[len(events)-1].At}, [2]tube.Time{r.now - MaxEvents + 1, r.now})
}

func TestOnlyItsOwnCursorsAreTaken(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"mine": hour, "secret": hour})
	r.add(tube.EventDelete, 1, "secret", "", nil)
	r.add(tube.EventDelete, 2, "secret", "", nil)
	o := r.Outcomes("secret", tube.Cursor{}, r.now)
	o.Next()
	cursor := o.Cursor()
	expect(t, "in another tube", r.Outcomes("mine", cursor, r.now), nil)
	cursor.Minor++
	expect(t, "changed", r.Outcomes("secret", cursor, r.now), nil)
}

func TestTrimmingIsSlicedAndGivingWayIsNot(t *testing.T) {
	r := newRig(64<<20, map[string]tube.Time{"a": tube.Second})
	for id := range uint64(1000) {
		r.add(tube.EventDelete, id, "a", "", make([]byte, 32<<10))
	}
	r.Allow(20 << 20)
	expect(t, "it has given way, and no more", r.Memory() <= 20<<20 && r.Memory() > 19<<20 && len(r.events(999)) == 1, true)
	r.Trim(r.now + hour)
	expect(t, "some is left for the next slice", r.Memory() > 5<<20 && r.NextTrim() == r.now+hour, true)
	r.Allow(-1)
	r.add(tube.EventPut, 1, "a", "", nil)
	expect(t, "memory", r.Memory(), 0)
}

func TestManyTubesAreCharged(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const limit = 4 << 20
	before, h := heap(), New(limit, func(string) tube.Time { return hour })
	for id := range uint64(100_000) {
		h.Add(&tube.Event{Job: &tube.Job{ID: id, Tube: fmt.Sprint("tenant-", id)}}, nil, tube.Time(id), Client{})
	}
	if taken := heap() - before; taken > limit || h.Memory() < limit*9/10 {
		t.Errorf("it takes %d bytes, and is charged %d", taken, h.Memory())
	}
}

func TestEventsAllocateNothing(t *testing.T) {
	r := newRig(1<<20, map[string]tube.Time{"a": hour})
	event := tube.Event{Job: &tube.Job{Tube: "a", Size: 100}, Holder: 1}
	body := make([]byte, 100)
	jobs := func() {
		for range 10_000 {
			for event.Kind = range slices.Values([]tube.EventKind{tube.EventPut, tube.EventReserve, tube.EventRelease, tube.EventDelete}) {
				r.Add(&event, body, r.now, Client{Name: "worker"})
			}
			event.Job.ID++
		}
	}
	if allocations := testing.AllocsPerRun(1, jobs); allocations > 1000 { // a few for each page
		t.Errorf("10,000 jobs took %v allocations", allocations)
	}
}
