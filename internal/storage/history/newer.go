package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"beanpole/tube"
	"beanpole/wal"
)

// This file keeps the segments that a later release has left before a rollback. They are never
// read or changed, so nothing tells what in them is past its time, and they can only go whole.

// loadNewer lists a file if its format is newer, and reports that.
func (d *files) loadNewer(seg *segment, writtenAt func(name string) tube.Time) bool {
	head := make([]byte, len(header))
	var size int64
	err := withFile(d.dir.Open, seg.name, func(f wal.File) (err error) {
		size, err = f.Size()
		return errors.Join(err, readAt(f, head, 0))
	})
	if err != nil || !bytes.HasPrefix(head, []byte(magic)) || little.Uint32(head[len(magic):]) <= version {
		return false
	}
	seg.isNewer, seg.bytes, seg.newest = true, size, writtenAt(seg.name)
	seg.last = uint64(seg.newest) // which orders evictions; sequence numbers start from the time
	d.list(seg)
	return true
}

// planNewer gives all of them the default time from the rollback, since a tube may keep its
// events for longer than that.
func (d *files) planNewer() {
	newer := d.newer()
	if len(newer) == 0 {
		return
	}
	var rollback tube.Time
	for _, seg := range newer {
		rollback = max(rollback, seg.newest)
	}
	for _, seg := range newer {
		seg.due = rollback + DefaultRetention.Events
	}
	_ = d.faults.note(fmt.Errorf("%d of its files have a newer format and are not read; they go 7 days after the rollback, or at the first erasure", len(newer)))
}

func (d *files) newer() []*segment {
	return slices.DeleteFunc(slices.Clone(d.segments), func(seg *segment) bool { return !seg.isNewer })
}

// EraseNewer removes the files of a newer format, in which Erase cannot look for its jobs.
func (s *Store) EraseNewer(ctx context.Context) error {
	return s.locked(ctx, func() (err error) {
		for _, seg := range s.files.newer() {
			err = errors.Join(err, s.files.remove(seg), s.files.syncer.sync())
		}
		return err
	})
}
