package journal_test

import (
	"bytes"
	"testing"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

func TestARestartLoadsOnlyTheFirstBodiesUnlessAllAreKept(t *testing.T) {
	const segmentSize, jobs, size = 10 << 20, 200, 60_000
	dir := disk.Dir(t.TempDir())
	w, err := journal.NewWriter(dir, segmentSize)
	if err != nil {
		t.Fatal(err)
	}
	for id := uint64(1); id <= jobs; id++ {
		w.Store(&tube.Job{ID: id, Tube: tube.DefaultTube, TTR: 60, Status: tube.Status{Order: id}}, bytes.Repeat([]byte{byte(id)}, size))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int64{0, 1 << 20, 256 << 20} {
		store := bodies.New()
		j, _, err := journal.Open(t.Context(), journal.Config{Dir: dir, SegmentSize: segmentSize, BodyCache: limit}, version1Time, tube.Config{}, store)
		if err != nil {
			t.Fatal(err)
		}
		if stats := store.Stats(); stats.Limit != limit || store.Lacks(1) || store.Lacks(jobs) != (limit > 0) {
			t.Errorf("with a limit of %d, the store has %d bodies: %+v", limit, store.Count(), stats)
		}
		if err := j.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
