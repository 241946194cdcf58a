package tube_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"beanpole/tube"
)

var eventNames = strings.Fields("put duplicate reserve release timeout disconnect bury kick move dead-letter expire flush delete take-back")

// observedRig returns a check of the events since it was last called.
func observedRig(t *testing.T, policies ...tube.Policy) (r *rig, expect func(want ...string)) {
	r = newRig()
	r.setPolicies(policies)
	var events []string
	r.scheduler.Observe(func(e *tube.Event) {
		text := fmt.Sprint(eventNames[e.Kind], " ", e.Job.ID, " ", e.Job.Tube)
		if e.To != "" {
			text += ">" + e.To
		}
		if e.Holder != 0 {
			text += fmt.Sprintf(" by %d waited %d held %d", e.Holder, e.Waited/tube.Second, e.Held/tube.Second)
		}
		events = append(events, text)
	}, 0)
	return r, func(want ...string) {
		t.Helper()
		equal(t, "events", strings.Join(events, ", "), strings.Join(want, ", "))
		events = nil
	}
}

func TestTheObserverSeesAJobsWholeLife(t *testing.T) {
	r, expect := observedRig(t, tube.Policy{Match: "default", KeepFinished: 1, MaxAttempts: 3, DeadLetter: "failed", Unique: true})
	s, a, b := r.scheduler, r.connect(), r.connect()
	s.Put(a, 0, 0, 10, []byte("x"))
	s.Put(a, 0, 0, 10, []byte("x"))
	r.advanceTo(2 * tube.Second)
	s.Reserve(b, 0)
	r.advanceTo(5 * tube.Second)
	s.Disconnect(b)
	expect("put 1 default", "duplicate 1 default", "reserve 1 default by 2 waited 2 held 0", "disconnect 1 default by 2 waited 2 held 3")

	s.Reserve(a, 0)
	r.advanceTo(15 * tube.Second)
	s.Reserve(a, 0)
	s.Release(a, 1, 0, 0)
	expect("reserve 1 default by 1 waited 0 held 0", "timeout 1 default by 1 waited 0 held 10",
		"reserve 1 default by 1 waited 0 held 0", "release 1 default by 1 waited 0 held 0", "dead-letter 1 default>failed")

	s.ReserveJob(a, 1)
	s.Bury(a, 1, 0)
	s.KickJob(1)
	s.Return(1)
	expect("reserve 1 failed by 1 waited 0 held 0", "bury 1 failed by 1 waited 0 held 0", "kick 1 failed", "move 1 failed>default")

	s.Move(1, "other")
	s.Move(1, "another")
	s.Move(1, "default")
	s.Step(new(s.Flush("default")), math.MaxInt)
	s.Delete(a, s.Put(a, 0, 0, 10, []byte("x")))
	expect("move 1 default>other", "move 1 another>default", "flush 1 default", "put 2 default", "delete 2 default")
	own, _ := s.TubeStats("default")
	equal(t, "deletes and flushed jobs", [...]uint64{own.Deletes, own.Flushed, s.Stats().Deletes, s.Stats().Flushed}, [...]uint64{2, 1, 2, 1})

	r.setPolicies([]tube.Policy{{Match: "other", KeepFinished: 1}})
	s.Put(a, 0, 0, 10, nil)
	expect()
}

func TestTheObserverSeesWhatPoliciesDoAndWhatIsTakenBack(t *testing.T) {
	r, expect := observedRig(t, tube.Policy{Match: "default", KeepFinished: 1, MaxAttempts: 1, ExpireAfter: 60 * tube.Second})
	s, gone, worker, producer := r.scheduler, r.connect(), r.connect(), r.connect()
	r.postpones = true
	s.Reserve(gone, tube.Never)
	s.Reserve(worker, tube.Never)
	s.Put(producer, 0, 0, 10, nil)
	s.Evict(gone)
	expect("put 1 default", "reserve 1 default by 1 waited 0 held 0", "take-back 1 default by 1 waited 0 held 0", "reserve 1 default by 2 waited 0 held 0")

	s.Confirm(worker)
	s.Release(worker, 1, 0, 0)
	r.advanceTo(61 * tube.Second)
	expect("release 1 default by 2 waited 0 held 0", "bury 1 default", "expire 1 default")
}
