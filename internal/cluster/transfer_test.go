package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
	"beanpole/internal/test/crashfs"
)

const testBodySize = 100 << 10

func testBody(id uint64) []byte { return bytes.Repeat([]byte{byte(id)}, testBodySize) }

func testRefs(count int) (refs []bodyfiles.Ref) {
	for id := range uint64(count) {
		refs = append(refs, bodyfiles.Ref{ID: 1 + id, Size: testBodySize})
	}
	return refs
}

// A peerBodies is what a node has of each body. A nil one cannot be reached.
type peerBodies func(id uint64) BodyState

func allAre(state BodyState) peerBodies { return func(uint64) BodyState { return state } }

// bodyPeers is a Caller that reaches nodes b and c of the fuzzRoster.
type bodyPeers struct {
	b, c    peerBodies
	calls   map[string]int
	longest int // of the answers
}

func (p *bodyPeers) Call(_ context.Context, address string, text []byte) (io.ReadCloser, error) {
	m, _ := fuzzRoster.Find(func(m store.Member) bool { return m.Address == address })
	p.calls[m.Name]++
	has := map[string]peerBodies{"b": p.b, "c": p.c}[m.Name]
	var r request
	if err := json.Unmarshal(text, &r); err != nil || has == nil {
		return nil, io.EOF
	}
	ids, _ := decodeIDs(r.IDs)
	bodies := make([]Body, len(ids))
	for i, id := range ids {
		if bodies[i].State = has(id); bodies[i].State == BodyFound {
			bodies[i].Bytes = testBody(id)
		}
	}
	var answer bytes.Buffer
	err := writeBodies(&answer, ids, bodies)
	p.longest = max(p.longest, answer.Len())
	return io.NopCloser(&answer), err
}

func (p *bodyPeers) fetcher(roster store.Roster) *bodyFetcher {
	p.calls = map[string]int{}
	return newBodyFetcher(p, fuzzCluster, 1, roster)
}

func TestABodyIsDamagedOnlyIfNoVoterCanHaveIt(t *testing.T) {
	found, gone, damaged, unavailable := allAre(BodyFound), allAre(BodyGone), allAre(BodyDamaged), allAre(BodyUnavailable)
	for name, one := range map[string]struct {
		b, c     peerBodies
		cLearner bool
		want     BodyState
	}{
		"the second has it":        {b: damaged, c: found, want: BodyFound},
		"the first is down":        {c: found, want: BodyFound},
		"one has deleted the job":  {b: unavailable, c: gone, want: BodyGone},
		"both are damaged":         {b: damaged, c: damaged, want: BodyDamaged},
		"one is down":              {c: damaged, want: BodyUnavailable},
		"one is behind":            {b: damaged, c: unavailable, want: BodyUnavailable},
		"both are down":            {want: BodyUnavailable},
		"a learner is down":        {b: damaged, cLearner: true, want: BodyDamaged},
		"only a learner still has": {b: damaged, c: found, cLearner: true, want: BodyFound},
	} {
		c, _ := fuzzRoster.ByName("c")
		c.Learner = one.cLearner
		got, _ := (&bodyPeers{b: one.b, c: one.c}).fetcher(fuzzRoster.With(c)).fetch(t.Context(), testRefs(1))
		if got[0].State != one.want || one.want == BodyFound && !bytes.Equal(got[0].Bytes, testBody(1)) {
			t.Errorf("%s: got the state %d with %d bytes, want %d", name, got[0].State, len(got[0].Bytes), one.want)
		}
	}
}

// transfer runs one to a set, on a fake clock, and returns the bodies that the set then lacks.
func transfer(t *testing.T, from *bodyPeers, to *bodyfiles.Set, votes bool, refs []bodyfiles.Ref) (lacks []bodyfiles.Ref, failure error) {
	t.Helper()
	missing := func() []bodyfiles.Ref {
		missing, err := to.Expect(1, refs)
		if err != nil {
			t.Fatal(err)
		}
		return missing
	}
	refsBefore := missing()
	synctest.Test(t, func(t *testing.T) {
		failure = (&bodyTransfer{
			fetcher: from.fetcher(fuzzRoster), files: to, timing: Timing{Discovery: time.Second}.withDefaults(),
			goroutines: &goroutines{scheduler: goScheduler{}}, votes: votes,
		}).run(t.Context(), refsBefore)
	})
	return missing(), failure
}

func emptySet(t *testing.T) *bodyfiles.Set {
	t.Helper()
	set, err := bodyfiles.Open(new(crashfs.Dir), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestABrokenTransferGoesOnWhereItEnded(t *testing.T) {
	refs, set := testRefs(100), emptySet(t)
	firstHalf := func(id uint64) BodyState { return map[bool]BodyState{true: BodyFound}[id <= 50] }
	if lacks, err := transfer(t, &bodyPeers{b: firstHalf}, set, true, refs); err == nil || !slices.Equal(lacks, refs[50:]) {
		t.Fatalf("half a transfer returned %v, and left %d bodies", err, len(lacks))
	}
	peers := &bodyPeers{c: allAre(BodyFound)}
	if lacks, err := transfer(t, peers, set, true, refs); err != nil || len(lacks) > 0 {
		t.Fatalf("the rest returned %v, and left %d bodies", err, len(lacks))
	}
	if peers.calls["b"] != 1 || peers.calls["c"] != 3 || peers.longest > maxBodyBatch {
		t.Errorf("it made the calls %v, with answers of up to %d bytes", peers.calls, peers.longest)
	}
}

func TestOnlyAVoterCatchesUpWithoutABodyThatASilentNodeMayHave(t *testing.T) {
	refs := testRefs(3)
	peers := &bodyPeers{b: func(id uint64) BodyState { return [...]BodyState{1: BodyFound, BodyDamaged, BodyGone}[id] }}
	for _, votes := range []bool{false, true} {
		if lacks, err := transfer(t, peers, emptySet(t), votes, refs); (err == nil) != votes || !slices.Equal(lacks, refs[1:]) || peers.calls["c"] < 5 {
			t.Errorf("with a vote: %t, it returned %v and left %v, after the calls %v", votes, err, lacks, peers.calls)
		}
	}
}

func TestAnyBatchOfIDsFitsInARequest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for bits := range 64 {
		refs := make([]bodyfiles.Ref, 5000)
		for i := range refs {
			refs[i].ID = random.Uint64() >> bits
		}
		batch := bodyBatch(refs)
		r := request{Op: opBodies, Cluster: math.MaxUint64, IDs: encodeIDs(batch)}
		text, _ := json.Marshal(r)
		ids, err := decodeIDs(r.IDs)
		if err != nil || len(text) > MaxRequest || len(batch) < 250 || !slices.EqualFunc(ids, batch, func(id uint64, r bodyfiles.Ref) bool { return id == r.ID }) {
			t.Errorf("%d ids of %d bits took %d bytes, and %d came back (%v)", len(batch), 64-bits, len(text), len(ids), err)
		}
	}
}

func TestNoChangedOrShortAnswerIsTaken(t *testing.T) {
	refs := []bodyfiles.Ref{{ID: 7, Size: 3}, {ID: 8, Size: 3}, {ID: 9}}
	var answer bytes.Buffer
	if err := writeBodies(&answer, []uint64{7, 8, 9}, []Body{{BodyFound, []byte("abc")}, {State: BodyDamaged}, {State: BodyFound}}); err != nil {
		t.Fatal(err)
	}
	whole := answer.Bytes()
	if got, err := readBodies(bytes.NewReader(whole), refs); err != nil || string(got[0].Bytes) != "abc" || got[1].State != BodyDamaged {
		t.Fatalf("got %v (%v)", got, err)
	}
	for bit := range 8 * len(whole) {
		changed := slices.Clone(whole)
		changed[bit/8] ^= 1 << (bit % 8)
		for _, wrong := range [][]byte{changed, whole[:bit/8]} {
			if _, err := readBodies(bytes.NewReader(wrong), refs); err == nil {
				t.Fatalf("%q was taken for %q", wrong, whole)
			}
		}
	}
}
