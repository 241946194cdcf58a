package wal_test

import (
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/wal"
)

const hotSegmentSize = 10 << 20

var hotHead, hotBody = make([]byte, 40), make([]byte, 256)

// hotLog opens a log on the real disk, and counts the records that it replays.
func hotLog(tb testing.TB, dir string) (log *wal.Log, records int) {
	log, _, err := wal.Open(disk.Dir(dir), hotSegmentSize, func(wal.Record) error {
		records++
		return nil
	})
	hotCheck(tb, err)
	return log, records
}

func hotCheck(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// hotPass writes what a pass of the event loop might.
func hotPass(tb testing.TB, log *wal.Log, records int) {
	for range records {
		log.Append(hotHead, hotBody)
	}
	hotCheck(tb, log.Flush())
}

func TestAppendingDoesNotAllocate(t *testing.T) {
	log, _ := hotLog(t, t.TempDir())
	if n := testing.AllocsPerRun(100, func() { hotPass(t, log, 64) }); n != 0 {
		t.Errorf("64 records and a flush allocate %v times", n)
	}
	hotCheck(t, log.Close())
}

func BenchmarkAppend64(b *testing.B) {
	log, _ := hotLog(b, b.TempDir())
	b.ReportAllocs()
	b.SetBytes(int64(64 * (len(hotHead) + len(hotBody))))
	for b.Loop() {
		hotPass(b, log, 64)
		if log.Rolled() { // keep the directory small, off the clock
			b.StopTimer()
			_, newest := log.Segments()
			log.Release(newest)
			sync := log.BeginSync()
			hotCheck(b, log.EndSync(sync, sync.Run()))
			b.StartTimer()
		}
	}
	hotCheck(b, log.Close())
}

func BenchmarkReplay(b *testing.B) {
	const records = 100_000
	dir := b.TempDir()
	log, _ := hotLog(b, dir)
	hotPass(b, log, records)
	hotCheck(b, log.Close())
	b.ReportAllocs()
	b.SetBytes(int64(records * (len(hotHead) + len(hotBody))))
	for b.Loop() {
		log, replayed := hotLog(b, dir)
		if replayed != records {
			b.Fatalf("replayed %d records of %d", replayed, records)
		}
		hotCheck(b, log.Close())
	}
}
