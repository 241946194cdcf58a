package journal

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"beanpole/wal"
)

var (
	errChecksum = errors.New("its record does not match its checksum")
	errLost     = errors.New("it was damaged when the log was compacted")
)

// retryPauses come before the further tries of a read that has failed.
var retryPauses = [...]time.Duration{10 * time.Millisecond, 100 * time.Millisecond}

// A storedBody is a job's body as the log has it, and the result of reading it.
type storedBody struct {
	id      uint64
	segment uint64
	offset  int64 // of its record
	length  int64 // of its record, or more

	// While its read runs, these two belong to that read.
	data []byte
	err  error

	finished bool
	holders  int
	waiters  []*Fetch // until it is finished
}

// A read gets some bodies from the log. It shares nothing with the journal, so it
// can run on any goroutine.
type read struct {
	bodies []*storedBody // in the order of the log
	wait   func()        // does the work, or waits for whoever does
	done   atomic.Bool
}

func newRead(dir wal.Dir, bodies []*storedBody) *read {
	slices.SortFunc(bodies, func(a, b *storedBody) int {
		return cmp.Or(cmp.Compare(a.segment, b.segment), cmp.Compare(a.offset, b.offset))
	})
	r := &read{bodies: bodies}
	r.wait = sync.OnceFunc(func() {
		readWithRetries(dir, bodies)
		r.done.Store(true)
	})
	return r
}

// readWithRetries tries again each body by itself, so that a bad sector costs only its own job.
func readWithRetries(dir wal.Dir, bodies []*storedBody) {
	readAll(dir, bodies, true)
	for _, pause := range retryPauses {
		if bodies = slices.DeleteFunc(slices.Clone(bodies), func(b *storedBody) bool { return b.err == nil }); len(bodies) == 0 {
			return
		}
		time.Sleep(pause)
		readAll(dir, bodies, false)
	}
}

func readAll(dir wal.Dir, bodies []*storedBody, joined bool) {
	for len(bodies) > 0 {
		n := 1
		for n < len(bodies) && bodies[n].segment == bodies[0].segment {
			n++
		}
		readSegment(dir, bodies[:n], joined)
		bodies = bodies[n:]
	}
}

func readSegment(dir wal.Dir, bodies []*storedBody, joined bool) {
	file, err := dir.Open(wal.SegmentName(bodies[0].segment))
	if err != nil {
		for _, b := range bodies {
			b.err = err
		}
		return
	}
	defer file.Close()
	for len(bodies) > 0 {
		n := 1
		for joined && n < len(bodies) && bodies[n].follows(bodies[n-1]) {
			n++
		}
		readSpan(file, bodies[:n])
		bodies = bodies[n:]
	}
}

// follows reports whether two records are worth one read. The gap between them at
// most doubles its size.
func (b *storedBody) follows(previous *storedBody) bool {
	return b.offset-(previous.offset+previous.length) <= b.length
}

func readSpan(file wal.File, bodies []*storedBody) {
	start, last := bodies[0].offset, bodies[len(bodies)-1]
	span := make([]byte, last.offset+last.length-start)
	n, err := file.ReadAt(span, start)
	if errors.Is(err, io.EOF) { // a length may be too high
		err = nil
	}
	var c change
	for _, b := range bodies {
		data, intact := wal.RecordAt(span[min(int64(n), b.offset-start):n], b.segment, b.offset)
		if intact && c.decode(wal.Record{Data: data}) == nil && c.kind == kindJob && c.job.ID == b.id {
			b.data, b.err = slices.Clip(c.job.Body), nil
		} else {
			b.err = cmp.Or(err, errChecksum)
		}
	}
}
