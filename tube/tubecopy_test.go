package tube_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"testing"

	"beanpole/tube"
)

const manyTubes = 5000

func newShopWithManyTubes(t *testing.T) *shop {
	t.Helper()
	s := newShop(t)
	for i := range manyTubes {
		s.scheduler.Use(s.client, fmt.Sprint(i))
		s.scheduler.Put(s.client, 0, 0, 1, nil)
	}
	return s
}

func TestASnapshotKeepsItsMomentWhileTubesComeAndGo(t *testing.T) {
	s := newShopWithManyTubes(t)
	random := rand.New(rand.NewPCG(1, 0))
	digest := s.scheduler.Digest()
	data := write(t, s.scheduler.Snapshot(), func() {
		for range 300 {
			s.scheduler.Delete(s.client, 1+random.Uint64N(manyTubes))
			s.scheduler.Use(s.client, fmt.Sprint(random.IntN(2*manyTubes)))
			s.scheduler.Put(s.client, 0, 0, 1, nil)
		}
	})
	s.restore(t, data, digest)
}

func TestASnapshotHoldsFewTubesAtATime(t *testing.T) {
	s := newShopWithManyTubes(t)
	before := s.scheduler.Memory()
	snapshot := s.scheduler.Snapshot()
	equal(t, "the memory of its first copies", s.scheduler.Memory()-before, 0)
	equal(t, "the tubes in its first part", tubesInFirstPart(t, write(t, snapshot, func() {})), 1024)
}

func TestASnapshotBelowLevel3HasItsTubesInOnePart(t *testing.T) {
	s := newShopWithManyTubes(t)
	s.scheduler.SetLevel(2)
	digest := s.scheduler.Digest()
	data := write(t, s.scheduler.Snapshot(), func() {})
	equal(t, "the tubes in its first part", tubesInFirstPart(t, data), s.scheduler.TubeCount())
	s.restoreAt(t, 2, data, digest)
}

func tubesInFirstPart(t *testing.T, data *bytes.Buffer) int {
	t.Helper()
	var first struct{ Tubes []struct{ Name string } }
	equal(t, "decoding", gob.NewDecoder(bytes.NewReader(data.Bytes())).Decode(&first), nil)
	return len(first.Tubes)
}

func TestAbsentBodiesAreFoundBehindManyTubes(t *testing.T) {
	s := newShopWithManyTubes(t)
	clear(s.scheduler.bodies)
	found := 0
	equal(t, "reading", tube.AbsentBodies(write(t, s.scheduler.Snapshot(), func() {}), func(uint64, uint32) { found++ }), nil)
	equal(t, "the jobs without bodies", found, manyTubes)
}
