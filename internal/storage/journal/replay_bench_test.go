package journal_test

import (
	"encoding/binary"
	"testing"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// BenchmarkReplay times the opening of a log with 100,000 waiting jobs.
func BenchmarkReplay(b *testing.B) { benchmarkReplay(b, 100_000, tube.Config{}) }

// BenchmarkReplayOfUniqueJobs has too many keys for the processor's caches.
func BenchmarkReplayOfUniqueJobs(b *testing.B) {
	benchmarkReplay(b, 1_000_000, tube.Config{Policies: []tube.Policy{{Match: "*", Unique: true}}})
}

func benchmarkReplay(b *testing.B, jobs int, config tube.Config) {
	b.Helper()
	const segmentSize = 10 << 20
	dir := disk.Dir(b.TempDir())
	w, err := journal.NewWriter(dir, segmentSize)
	if err != nil {
		b.Fatal(err)
	}
	job, body := tube.Job{Tube: tube.DefaultTube, Created: version1Time, TTR: 60}, make([]byte, 256)
	rules := tube.New(version1Time, config).KeyRules(job.Tube)
	for job.ID = 1; job.ID <= uint64(jobs); job.ID++ {
		if rules != nil {
			job.UniqueRule = rules.Unique.ID
			binary.BigEndian.PutUint64(job.Fingerprint.Hash[4:], job.ID)
		}
		job.Status = tube.Status{At: version1Time, Order: job.ID, Priority: 1024}
		w.Store(&job, body)
	}
	if err := w.Close(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		j, s, err := journal.Open(b.Context(), journal.Config{Dir: dir, SegmentSize: segmentSize}, version1Time, config, bodies.New())
		if err != nil {
			b.Fatal(err)
		}
		if got, err := s.Stats().Jobs, j.Close(); got.Total() != jobs || err != nil {
			b.Fatalf("got %d jobs: %v", got.Total(), err)
		}
	}
}
