package history

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/payload"
	"beanpole/internal/storage/disk"
	"beanpole/tube"
)

func openOnDisk(b *testing.B) *Store {
	s := Open(Options{Dir: disk.Dir(b.TempDir()), Limit: 1 << 30, Retention: byName})
	b.Cleanup(func() { _ = s.Close() })
	return s
}

func addJob(s *Store, id uint64, body []byte, now tube.Time) {
	j := tube.Job{ID: id, Tube: "default", Size: uint32(len(body)), TTR: 60, Created: now}
	s.Add(&tube.Event{Kind: tube.EventPut, Job: &j}, body, now, 0, worker)
	s.Add(&tube.Event{Kind: tube.EventReserve, Job: &j, Holder: 1, Waited: 1e6}, nil, now, 0, worker)
	s.Add(&tube.Event{Kind: tube.EventDelete, Job: &j, Holder: 1, Waited: 1e6, Held: 1e6}, body, now, 0, worker)
}

func kilobyteBody(id uint64) []byte {
	return laravelBody(fmt.Sprintf("%036d", id), strings.Repeat("x", 850))
}

// BenchmarkLoop is what the event loop pays for a job's three events.
func BenchmarkLoop(b *testing.B) {
	s, body, now := openOnDisk(b), make([]byte, 64), wallTime()
	b.ReportAllocs()
	for id := uint64(1); b.Loop(); id++ {
		if addJob(s, id, body, now); id%500 == 0 {
			s.turn <- struct{}{}
			s.buffer.take()
			<-s.turn
		}
	}
}

// BenchmarkJob has the writer's work too.
func BenchmarkJob(b *testing.B) {
	for _, name := range []string{"small", "laravel", "reported"} {
		b.Run(name, func(b *testing.B) {
			s, body, now := openOnDisk(b), kilobyteBody(1), wallTime()
			if name == "small" {
				body = bytes.Repeat([]byte("x"), 64)
			}
			b.ReportAllocs()
			for id := uint64(1); b.Loop(); id++ {
				if addJob(s, id, body, now); name == "reported" {
					s.Report(id, false, payload.Succeeded, nil, worker)
				}
				if int(id)%(batchSize/(3*len(body)+300)) == 0 {
					_ = s.Flush(b.Context())
				}
			}
			b.ReportMetric(float64(s.Stats().Dropped), "dropped")
		})
	}
}

// BenchmarkRead reads a history of a million finished jobs of 1 kB.
func BenchmarkRead(b *testing.B) {
	const jobs = 1e6
	options := Options{Dir: disk.Dir(b.TempDir()), Limit: 2 << 30, Retention: byName}
	s := Open(options)
	for id := uint64(1); id <= jobs; id++ {
		if addJob(s, id, kilobyteBody(id), wallTime()); id%100 == 0 {
			_ = s.Flush(b.Context())
		}
	}
	b.Logf("%+v, memory %d, close: %v", s.Stats(), s.Memory(), s.Close())
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			_ = Open(options).Close()
		}
	})
	s = Open(options)
	defer s.Close()
	for name, q := range map[string]Query{"bodies": {Finished: true, Bodies: true}, "events": {Finished: true}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				n := 0
				err := s.Scan(b.Context(), q, func(e *Event) bool {
					if !bytes.Contains(e.Body, []byte("4711;")) {
						n++
					}
					return true
				})
				if err != nil || n != jobs {
					b.Fatal(n, err)
				}
			}
		})
	}
	b.Run("story", func(b *testing.B) {
		for b.Loop() {
			if events, err := s.Story(b.Context(), 0, fmt.Appendf(nil, "%036d", 4711)); len(events) != 3 {
				b.Fatal(events, err)
			}
		}
	})
}
