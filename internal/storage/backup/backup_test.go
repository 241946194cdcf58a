package backup

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"beanpole/tube"
)

func drain(w *Writer) (file []byte) {
	for w.Next(func(head, data []byte) { file = append(append(file, head...), data...) }) {
	}
	return file
}

func TestEveryCutAndEveryChangedBitIsRefused(t *testing.T) {
	w := NewWriter(0, 1<<20)
	w.Store(&tube.Job{ID: 1, Tube: "a"}, []byte("copied"))
	w.StoreShared(&tube.Job{ID: 2, Tube: "a"}, []byte("shared"))
	w.Delete(1)
	want := Summary{Time: time.Unix(1, 2), Jobs: 1, Damaged: 3, LastID: 2}
	w.End(want)
	file, records := drain(w), 0
	if got, err := Read(bytes.NewReader(file), func([]byte) error { records++; return nil }); err != nil || got != want || records != 3 {
		t.Fatalf("read %d records and %+v: %v", records, got, err)
	}
	for n := 1; n < len(file); n++ {
		if _, err := Read(bytes.NewReader(file[:n]), nil); !errors.Is(err, ErrCutShort) {
			t.Errorf("cut to %d bytes: %v", n, err)
		}
	}
	for bit := range 8 * len(file) {
		changed := slices.Clone(file)
		changed[bit/8] ^= 1 << (bit % 8)
		if _, err := Read(bytes.NewReader(changed), nil); err == nil {
			t.Errorf("bit %d may change unnoticed", bit)
		}
	}
}

func TestWriterGivesUpAtItsLimit(t *testing.T) {
	const limit = 1 << 20
	w, job := NewWriter(0, limit), &tube.Job{ID: 1, Tube: "a"}
	if w.Store(job, make([]byte, 3*limit)); w.Overrun() {
		t.Fatal("one job may be larger than the limit")
	}
	w = NewWriter(0, limit)
	for range 2 * limit / 1000 {
		if w.Store(job, make([]byte, 1000)); w.Memory() > limit+2*ChunkSize {
			t.Fatalf("it holds %d bytes", w.Memory())
		}
	}
	if w.End(Summary{}); !w.Overrun() || len(drain(w)) > 0 {
		t.Fatal("it has left records out, and still gives a file")
	}
}
