package tube_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"beanpole/tube"
)

// write calls between before each of a snapshot's steps.
func write(t failer, snapshot *tube.Snapshot, between func()) *bytes.Buffer {
	t.Helper()
	var data bytes.Buffer
	equal(t, "writing", snapshot.Write(&data, func(step func()) error { between(); step(); return nil }), nil)
	return &data
}

func (r *rig) restore(t failer, data io.Reader, digest uint64) *host {
	t.Helper()
	return r.restoreAt(t, 3, data, digest)
}

func (r *rig) restoreAt(t failer, level int, data io.Reader, digest uint64) *host {
	t.Helper()
	config := r.config()
	restored, err := tube.Restore(data, config)
	equal(t, "restoring", err, nil)
	s := hostOf(restored, config)
	s.late = r.scheduler.late
	s.SetLevel(level)
	equal(t, "checking the copy", s.Check(), nil)
	equal(t, "the copy's digest", s.Digest(), digest)
	return s
}

func TestASnapshotKeepsItsMomentWhileJobsChange(t *testing.T) {
	for seed := range uint64(4) {
		s := newShop(t, tube.Policy{Match: "a", MaxAttempts: 1, DeadLetter: "b"})
		random := rand.New(rand.NewPCG(seed, 0))
		var last uint64
		put := func() {
			last = s.put(string(bytes.Repeat([]byte{byte(last)}, []int{0, 100, 4000, 9000}[random.IntN(4)])))
		}
		for range 1500 {
			put()
		}
		digest, steps := s.scheduler.Digest(), 0
		data := write(t, s.scheduler.Snapshot(), func() {
			steps++
			for range 200 {
				switch id := 1 + random.Uint64N(last); random.IntN(5) {
				case 0:
					put()
				case 1:
					s.scheduler.ReserveJob(s.client, id)
					s.scheduler.Release(s.client, id, 0, 0)
				default:
					s.scheduler.Delete(s.client, id)
				}
			}
		})
		equal(t, "it took several steps", steps > 5, true)
		equal(t, "the original has changed", s.scheduler.Digest() != digest, true)
		s.restore(t, data, digest)
	}
}

func TestASnapshotThatIsCutShortIsRefused(t *testing.T) {
	s := newShop(t)
	s.expectReserve(s.put("x"))
	data := write(t, s.scheduler.Snapshot(), func() {}).Bytes()
	for length := 0; length < len(data); length += 1 + (len(data)-length)/8 {
		if _, err := tube.Restore(bytes.NewReader(data[:length]), tube.Config{}); err == nil {
			t.Fatalf("%d of %d bytes were accepted", length, len(data))
		}
	}
}
