package wal

import (
	"errors"
	"slices"
)

// maxSyncFiles bounds the open files of a log that fills many segments between syncs.
// A running Sync may hold as many again.
const maxSyncFiles = 4

// A syncFile is a segment that was opened for syncing before the log wrote to it.
// The system reports a failed background write to the files that were open at the
// time, but perhaps not to one that is opened later.
type syncFile struct {
	File
	segment uint64
}

// syncFiles are in the order of their segments.
type syncFiles []syncFile

func (f syncFiles) find(segment uint64) File {
	if i := slices.IndexFunc(f, func(one syncFile) bool { return one.segment == segment }); i >= 0 {
		return f[i].File
	}
	return nil
}

func (f *syncFiles) closeBefore(segment uint64) (err error) {
	for len(*f) > 0 && (*f)[0].segment < segment {
		err = errors.Join(err, (*f)[0].Close())
		*f = slices.Delete(*f, 0, 1)
	}
	return err
}

// openForSync must come before the first write to a segment.
func (l *Log) openForSync(segment uint64) error {
	for len(l.syncFiles) >= maxSyncFiles {
		// A log that fills this many segments during one Sync has a slow disk, and must
		// not wait for it here. The next Sync then opens the oldest segment by its name.
		oldest := l.syncFiles[0]
		if !l.syncing {
			_ = l.fail(oldest.Sync()) // it is returned below
		}
		if err := l.fail(l.syncFiles.closeBefore(oldest.segment + 1)); err != nil {
			return err
		}
	}
	file, err := l.dir.Open(fileName(segment, segmentSuffix))
	if err == nil {
		l.syncFiles = append(l.syncFiles, syncFile{file, segment})
	}
	return l.fail(err)
}
