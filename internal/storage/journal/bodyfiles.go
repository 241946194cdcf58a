package journal

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
	"beanpole/wal"
)

// bodyFiles is a log as the bodies.Disk of its jobs. Read uses only the directory.
type bodyFiles struct {
	dir    wal.Dir
	log    *wal.Log
	ledger *ledger
}

func (f bodyFiles) Name(segment uint64) string { return wal.SegmentName(segment) }

func (f bodyFiles) Locate(r tube.Receipt) bodies.Place {
	_ = f.log.Flush() // the log keeps its error
	return bodies.Place{File: f.ledger.number(r), Offset: r.Offset, Length: int64(r.Size)}
}

func (f bodyFiles) Read(reads []*bodies.Read) {
	for len(reads) > 0 {
		n := 1
		for n < len(reads) && reads[n].File == reads[0].File {
			n++
		}
		readSegment(f.dir, reads[:n])
		reads = reads[n:]
	}
}

func readSegment(dir wal.Dir, reads []*bodies.Read) {
	file, err := dir.Open(wal.SegmentName(reads[0].File))
	if err != nil {
		for _, r := range reads {
			r.Err = err
		}
		return
	}
	defer file.Close()
	for len(reads) > 0 {
		n := 1
		for n < len(reads) && follows(reads[n], reads[n-1]) {
			n++
		}
		readSpan(file, reads[:n])
		reads = reads[n:]
	}
}

// follows reports whether two records are worth one read. The gap between them at
// most doubles its size.
func follows(r, previous *bodies.Read) bool {
	return r.Offset-(previous.Offset+previous.Length) <= r.Length
}

func readSpan(file wal.File, reads []*bodies.Read) {
	start, last := reads[0].Offset, reads[len(reads)-1]
	span := make([]byte, last.Offset+last.Length-start)
	n, err := file.ReadAt(span, start)
	if errors.Is(err, io.EOF) { // a length may be too high
		err = nil
	}
	var c change
	for _, r := range reads {
		switch data, intact := wal.RecordAt(span[min(int64(n), r.Offset-start):n], r.File, r.Offset); {
		case !intact || c.decode(wal.Record{Data: data}) != nil || c.kind != kindJob || c.job.ID != r.ID:
			r.Err = cmp.Or(err, bodies.ErrChecksum)
		case c.lost:
			r.Err = bodies.ErrLost
		default:
			r.Body, r.Err = slices.Clip(c.body), nil
		}
	}
}
