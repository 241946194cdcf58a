package bodyfiles_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/test/crashfs"
	"beanpole/wal"

	"beanpole/internal/test/testbed"
)

var check = testbed.Check

func bodyOf(id uint64) []byte { return bytes.Repeat([]byte{byte(id)}, int(id%4)*200) }

func open(t *testing.T, dir wal.Dir) *bodyfiles.Set {
	t.Helper()
	s, err := bodyfiles.Open(dir, 4096)
	check(t, err)
	return s
}

func write(s *bodyfiles.Set, count uint64) error {
	w := s.NewWriter()
	for id := uint64(1); id <= count; id++ {
		_ = w.Add(id, bodyOf(id))
	}
	return w.Close()
}

// intact returns the ids whose bodies can be read. None may be wrong.
func intact(t *testing.T, s *bodyfiles.Set) []uint64 {
	t.Helper()
	found := map[uint64]bool{}
	for _, f := range s.Files() {
		records, err := s.Index(f.Number)
		if !errors.Is(err, bodyfiles.ErrDamaged) {
			check(t, err)
		}
		s.Read(records, func(i int, body []byte, err error) {
			if errors.Is(err, bodyfiles.ErrDamaged) {
				return
			}
			id := records[i].ID
			if found[id] = true; err != nil || !bytes.Equal(body, bodyOf(id)) {
				t.Fatalf("job %d has the body %q (%v)", id, body, err)
			}
		})
	}
	return slices.Sorted(maps.Keys(found))
}

func TestWhatWasClosedOutlastsAPowerCut(t *testing.T) {
	dir := new(crashfs.Dir)
	check(t, write(open(t, dir), 50))
	for seed := range uint64(20) {
		if got := intact(t, open(t, dir.PowerCut(seed))); len(got) != 50 {
			t.Fatalf("seed %d leaves %v", seed, got)
		}
	}
}

// A start trusts the newest copy of a body, and removes the others.
func TestAPowerCutLeavesNoIndexWithoutItsBodies(t *testing.T) {
	dir := new(crashfs.Dir)
	s := open(t, dir)
	dir.Before = func(op crashfs.Op) error {
		for seed := range uint64(50) {
			left := open(t, dir.PowerCut(seed))
			if records, err := left.Index(1); err == nil && len(intact(t, left)) != len(records) {
				t.Fatalf("seed %d leaves some of %d bodies before %+v", seed, len(records), op)
			}
		}
		return nil
	}
	check(t, write(s, 8))
}

func TestAnyChangedByteIsNoticed(t *testing.T) {
	dir := new(crashfs.Dir)
	check(t, write(open(t, dir), 5))
	name := bodyfiles.Name(1)
	data := dir.Files()[name]
	for i := range data {
		data[i] ^= 0x10
		if got := len(intact(t, open(t, crashfs.With(map[string][]byte{name: data})))); got != 4 && got != 0 {
			t.Fatalf("a change of byte %d leaves %d bodies", i, got)
		}
		data[i] ^= 0x10
	}
}

func TestAFullDiskLeavesOnlyWholeFiles(t *testing.T) {
	dir := new(crashfs.Dir)
	dir.SetLimit(20 << 10)
	s := open(t, dir)
	if err := write(s, 100); !errors.Is(err, wal.ErrNoSpace) || s.Size() != dir.Size() || len(intact(t, s)) == 0 {
		t.Errorf("the error is %v, with %d of %d bytes listed", err, s.Size(), dir.Size())
	}
}

func TestAnExpectedSnapshotKeepsOnlyWhatItNeeds(t *testing.T) {
	s := open(t, new(crashfs.Dir))
	check(t, write(s, 100))
	missing, err := s.Expect(7, []bodyfiles.Ref{{ID: 3, Size: 600}, {ID: 98, Size: 400}, {ID: 101, Size: 200}})
	if check(t, err); len(missing) != 1 || missing[0].ID != 101 {
		t.Errorf("%v are missing", missing)
	}
	for _, step := range []struct {
		index uint64
		left  []uint64
	}{{6, []uint64{3, 98}}, {7, nil}} {
		for _, f := range s.Files() {
			check(t, s.Remove(f.Number, step.index))
		}
		if got := intact(t, s); !slices.Equal(got, step.left) {
			t.Errorf("the state at %d has left %v", step.index, got)
		}
	}
}

// While a node downloads a snapshot, another leader's log may take it beyond that.
func TestAnExpectedSnapshotLeavesTheBodiesOfLaterJobs(t *testing.T) {
	for _, refs := range [][]bodyfiles.Ref{nil, {{ID: 3, Size: 600}, {ID: 49, Size: 200}}} {
		s := open(t, new(crashfs.Dir))
		check(t, write(s, 100))
		_, err := s.Expect(7, refs)
		check(t, err)
		if later := slices.DeleteFunc(intact(t, s), func(id uint64) bool { return id < 50 }); len(later) != 51 {
			t.Errorf("a snapshot with %v has left %v", refs, later)
		}
	}
}
