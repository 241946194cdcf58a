package journal_test

import (
	"bytes"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

// FuzzSegments changes the bytes of a log, to try the reader of frames.
func FuzzSegments(f *testing.F) {
	files := logOf(f, 256, recordsOf(f, version1)).Files()
	f.Add(files["0000000001.wal"], files["0000000002.wal"])
	f.Add(files["0000000001.wal"], []byte{})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		dir := crashfs.With(map[string][]byte{"0000000001.wal": first, "0000000002.wal": second})
		_ = wal.Salvage(dir, func(wal.Record) error { return nil }, func(wal.Gap) {})
		checkAnyLog(t, dir)
	})
}

// FuzzRecords frames any bytes properly, to get past the checksums to replay.
func FuzzRecords(f *testing.F) {
	records := slices.Concat(recordsOf(f, version1), recordsOf(f, version2), recordsOf(f, version3))
	for i := range records[2:] {
		f.Add(records[i], records[i+1], records[i+2])
	}
	f.Fuzz(func(t *testing.T, a, b, c []byte) { checkAnyLog(t, logOf(t, 64, [][]byte{a, b, c})) })
}

// checkAnyLog requires that a log is refused untouched, or else can be used.
func checkAnyLog(t *testing.T, dir *crashfs.Dir) {
	t.Helper()
	files, size := dir.Files(), uint64(dir.Used())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r, err := open(dir, 4096, 0, version1Time)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 16<<20+100*size {
		t.Errorf("a log of %d bytes made the reader allocate %d", size, n)
	}
	if err != nil {
		if !maps.EqualFunc(files, dir.Files(), bytes.Equal) {
			t.Errorf("the directory was changed, though: %v", err)
		}
		return
	}

	r.Advance(r.Now()+tube.Second, 100)
	must(t, r.journal.Close())
	again, err := open(dir, 4096, 0, r.Now())
	must(t, err)
	if got, want := again.Stats().Jobs, r.Stats().Jobs; got.Total() != want.Total() {
		t.Errorf("a restart made %d jobs of %d", got.Total(), want.Total())
	}
}

func recordsOf(t testing.TB, sample string) (records [][]byte) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(sample)))
	must(t, wal.Salvage(disk.Dir(dir), func(r wal.Record) error {
		records = append(records, slices.Clone(r.Data[:min(len(r.Data), 100)]))
		return nil
	}, func(g wal.Gap) { t.Error(&g) }))
	return records
}

func logOf(t testing.TB, segmentSize int64, records [][]byte) *crashfs.Dir {
	t.Helper()
	dir := new(crashfs.Dir)
	log, _, err := wal.Open(dir, segmentSize, nil)
	must(t, err)
	for _, record := range records {
		if len(record) > 0 {
			log.Append(record, nil)
		}
	}
	must(t, log.Close())
	return dir
}
