package bodies

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestEverySizeHasASnugClass(t *testing.T) {
	var strides [classes]int
	for size := range maxPooled + 1 {
		index, stride := class(uint32(size))
		need := size + ownerBytes
		if stride%8 != 0 || stride < need || stride-need > max(7, need/100) {
			t.Fatalf("size %d gets a slot of %d", size, stride)
		}
		if strides[index] != 0 && strides[index] != stride {
			t.Fatalf("class %d has slots of %d and of %d", index, strides[index], stride)
		}
		strides[index] = stride
	}
}

// This crosses the edges of chunks and pages, in both directions.
func TestMemoryAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 2*maxReused)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	edges := []int{0, pageSize - ownerBytes, pageSize, 20_000, maxPooled, maxPooled + 1, 40_000, maxReused, maxReused + 1}

	s, model := New(), map[uint64][]byte{}
	var ids []uint64
	var lastID uint64
	add := func() {
		size := random.IntN(100)
		if random.IntN(50) == 0 {
			size = edges[random.IntN(len(edges))]
		}
		lastID += 1 + random.Uint64N(300)
		ids, model[lastID] = append(ids, lastID), noise[random.IntN(maxReused):][:size]
		s.Add(lastID, model[lastID], 0)
	}
	remove := func() {
		i, last := random.IntN(len(ids)), len(ids)-1
		s.Remove(ids[i])
		if _, ok := s.Get(ids[i]); ok {
			t.Fatalf("body %d stays", ids[i])
		}
		delete(model, ids[i])
		ids[i], ids = ids[last], ids[:last]
	}
	steps := 0
	for _, goal := range []int{3 * chunkLen, chunkLen / 2, 2 * chunkLen, 0} {
		for len(ids) != goal {
			if towards := random.IntN(4) > 0; len(ids) == 0 || towards == (len(ids) < goal) {
				add()
			} else {
				remove()
			}
			if steps++; steps%250 == 0 || len(ids) == goal {
				expectExactly(t, s, model)
			}
		}
	}
	if s.Memory() != 0 || len(s.cache.index.chunks) > 2 || s.Spare() == 0 {
		t.Errorf("no bodies take %d bytes and %d chunks, and leave %d spare", s.Memory(), len(s.cache.index.chunks), s.Spare())
	}
	if s.DropSpare(); s.Spare() != 0 {
		t.Errorf("%d bytes stay spare", s.Spare())
	}
}

func expectExactly(t *testing.T, s *Store, model map[uint64][]byte) {
	t.Helper()
	var size int64
	for id, want := range model {
		if got, ok := s.Bytes(id); !ok || !bytes.Equal(got, want) {
			t.Fatalf("body %d is lost or changed", id)
		}
		size += int64(len(want))
	}
	if s.Count() != len(model) || s.Memory() < size {
		t.Fatalf("%d bodies of %d bytes count as %d of %d", len(model), size, s.Count(), s.Memory())
	}
}

func TestASteadyCycleDoesNotAllocate(t *testing.T) {
	s, id := New(), uint64(0)
	for _, size := range []int{100, maxPooled, maxReused} {
		body := make([]byte, size)
		if n := testing.AllocsPerRun(1000, func() {
			id++
			s.Add(id, body, 0)
			s.Get(id)
			s.Remove(id)
			s.EndLoans()
		}); n != 0 {
			t.Errorf("a body of %d bytes allocates %v times", size, n)
		}
	}
}

func TestOnlyAnAdoptedBodyIsNotCopied(t *testing.T) {
	s, adopted, other := New(), make([]byte, maxReused+1), make([]byte, maxReused+1)
	s.Adopt(adopted)
	s.Add(1, other, 0)
	s.Add(2, adopted, 0)
	first, _ := s.Get(1)
	second, _ := s.Get(2)
	if &first.Bytes[0] == &other[0] || &second.Bytes[0] != &adopted[0] || !second.Shared {
		t.Error("the wrong body was copied")
	}
}

func TestALentBodyLastsUntilTheLoansEnd(t *testing.T) {
	s, body := New(), bytes.Repeat([]byte{1}, maxPooled+1)
	s.EndLoans()
	s.Add(1, body, 0)
	lent, _ := s.Get(1)
	s.Remove(1)
	if s.Add(2, make([]byte, len(body)), 0); !lent.Lent || !bytes.Equal(lent.Bytes, body) {
		t.Fatal("the body was not lent, or was written over")
	}
	s.EndLoans()
	if s.Add(3, make([]byte, len(body)), 0); bytes.Equal(lent.Bytes, body) {
		t.Error("its buffer is not used again")
	}
}
