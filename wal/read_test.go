package wal_test

import (
	"slices"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/wal"
)

func TestARecordIsFoundOnlyWholeAndAtItsOwnPlace(t *testing.T) {
	files, want := closedSample(t)
	var records []wal.Record
	log, _, err := wal.Open(crashfs.With(files), 1024, func(r wal.Record) error {
		records = append(records, r)
		return nil
	})
	must(t, err)
	must(t, log.Close())
	if len(records) != len(want) {
		t.Fatalf("the log has %d records, want %d", len(records), len(want))
	}
	for i, r := range records {
		rest := files[wal.SegmentName(r.Segment)][r.Offset:]
		for _, read := range [][]byte{rest, rest[:r.Size]} {
			if data, intact := wal.RecordAt(read, r.Segment, r.Offset); !intact || string(data) != want[i] {
				t.Errorf("record %d is %q (%v)", i, data, intact)
			}
		}
		refuse := func(what string, read []byte, segment uint64, offset int64) {
			if _, intact := wal.RecordAt(read, segment, offset); intact {
				t.Errorf("record %d is intact %s", i, what)
			}
		}
		refuse("in another segment", rest, r.Segment+1, r.Offset)
		refuse("at another offset", rest, r.Segment, r.Offset+1)
		for n := range r.Size {
			changed := slices.Clone(rest)
			changed[n] ^= 1
			refuse("with a changed bit", changed, r.Segment, r.Offset)
			refuse("when cut short", rest[:n], r.Segment, r.Offset)
		}
	}

	last := records[len(records)-1]
	mark := last.Offset + int64(last.Size)
	if _, intact := wal.RecordAt(files[wal.SegmentName(last.Segment)][mark:], last.Segment, mark); intact {
		t.Error("the mark of the last sync passes for a record")
	}
}
