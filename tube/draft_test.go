package tube_test

import (
	"bytes"
	"encoding/gob"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// writeDrafted calls between before each step of a draft and after the last, and then ends it with a snapshot.
func (r *rig) writeDrafted(t failer, between func()) (drafted, rest *bytes.Buffer) {
	t.Helper()
	drafted = new(bytes.Buffer)
	draft := r.scheduler.Draft(r.scheduler.bodies.get)
	equal(t, "drafting", draft.Write(drafted, func(step func()) error { between(); step(); return nil }), nil)
	between()
	return drafted, write(t, draft.Snapshot(), func() {})
}

func TestTheSnapshotAfterADraftVisitsOnlyTheJobsThatHaveChanged(t *testing.T) {
	const jobs = 10_000
	s := newShop(t)
	for range jobs {
		s.put("x")
	}
	var drafted bytes.Buffer
	draft := s.scheduler.Draft(s.scheduler.bodies.get)
	equal(t, "drafting", draft.Write(&drafted, func(step func()) error { step(); return nil }), nil)
	s.expectReserve(1)
	s.scheduler.Delete(s.client, 2)
	added, steps := s.put("new"), 0
	digest := s.scheduler.Digest()
	rest := write(t, draft.Snapshot(), func() {
		steps++
		s.scheduler.Delete(s.client, added)
		s.scheduler.Delete(s.client, 3)
	})
	equal(t, "the steps: for the tubes, the jobs and the end", steps, 3)
	s.expectCopy(t, &drafted, rest, digest)
}

func (r *rig) expectEqualCopy(t failer, drafted, rest *bytes.Buffer) {
	t.Helper()
	r.expectCopy(t, drafted, rest, r.scheduler.Digest())
}

func (r *rig) expectCopy(t failer, drafted, rest *bytes.Buffer, digest uint64) {
	t.Helper()
	config := r.config()
	restored, err := tube.RestoreWithDraft(drafted, rest, config)
	equal(t, "restoring", err, nil)
	s := hostOf(restored, config)
	s.late = r.scheduler.late
	s.SetLevel(3)
	equal(t, "checking the copy", s.Check(), nil)
	equal(t, "the copy's digest", s.Digest(), digest)
}

func TestADraftAndItsSnapshotHaveTheLatestState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRigToCopy()
		var d inputDrawer
		run := func(n int) {
			for range n {
				d.input(t, r.scheduler)(r.scheduler)
			}
		}
		d.reload(t)(r.scheduler)
		for range 4 {
			run(20)
			drafted, rest := r.writeDrafted(t, func() { run(rapid.IntRange(0, 6).Draw(t, "inputs meanwhile")) })
			r.expectEqualCopy(t, drafted, rest)
		}
	})
}

func TestASnapshotLeavesOutWhatItsDraftHas(t *testing.T) {
	s := newShop(t)
	random := rand.New(rand.NewPCG(1, 0))
	last, steps := s.put(strings.Repeat("y", tube.MaxCopiedBody+1)), 0
	for range 1500 {
		last = s.put(strings.Repeat("x", 3000))
	}
	drafted, rest := s.writeDrafted(t, func() {
		steps++
		for range 4 {
			s.scheduler.Delete(s.client, 2+random.Uint64N(last))
			s.scheduler.Delete(s.client, 2+random.Uint64N(last))
			s.scheduler.ReserveJob(s.client, 2+random.Uint64N(last))
			s.put("new")
		}
	})
	equal(t, "it took several steps", steps > 5, true)
	equal(t, "the snapshot is a small part", rest.Len() < drafted.Len()/10, true)
	for _, length := range []int{0, 4, 8, drafted.Len() / 2} {
		_, err := tube.RestoreWithDraft(bytes.NewReader(drafted.Bytes()[:length]), bytes.NewReader(rest.Bytes()), s.config())
		equal(t, "a draft that is cut short is refused", err != nil, true)
	}
	s.expectEqualCopy(t, drafted, rest)
}

func TestAGroupKeepsTheTurnThatItTookAfterADraft(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	s.putKeys(1, 1, 2)
	calls := 0
	drafted, rest := s.writeDrafted(t, func() {
		if calls++; calls == 2 { // the group's other job does not change
			s.expectReserve(1)
			s.scheduler.Delete(s.client, 1)
		}
	})
	equal(t, "calls", calls, 2)
	s.expectEqualCopy(t, drafted, rest)
}

func TestASnapshotRepeatsNoJobForTheSakeOfItsGroup(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
	s.putKeys(1, 2, 1, 3)
	calls := 0
	drafted, rest := s.writeDrafted(t, func() {
		if calls++; calls == 2 { // one group keeps a job, and one has none left
			for id := range uint64(2) {
				s.expectReserve(id + 1)
				s.scheduler.Delete(s.client, id+1)
			}
		}
	})
	var first struct{ Outdated []uint64 }
	equal(t, "decoding", gob.NewDecoder(bytes.NewReader(rest.Bytes())).Decode(&first), nil)
	equalSlices(t, "the outdated jobs", first.Outdated, []uint64{1, 2})
	s.expectEqualCopy(t, drafted, rest)
}
