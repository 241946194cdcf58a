package wal

import (
	"errors"
	"fmt"
)

// A mark cannot tell that it has been cut off, along with the records before it. So
// Close puts the log's last position into the name of a file. That stays true when
// the log goes on.

const closedFormat = "%010d-%d" + endSuffix

func closedName(at position) string { return fmt.Sprintf(closedFormat, at.segment, at.offset) }

// closedAt returns the positions at which the files say that the log was closed.
func closedAt(names []string) (all []position) {
	for _, name := range names {
		var at position
		if _, err := fmt.Sscanf(name, closedFormat, &at.segment, &at.offset); err == nil && name == closedName(at) {
			all = append(all, at)
		}
	}
	return all
}

// noteClosed replaces the file of an earlier Close. All records must be synced.
func (l *Log) noteClosed() error {
	if l.err != nil || l.file == nil {
		return l.err
	}
	names, err := l.dir.List()
	if err != nil {
		return err
	}
	// The old file goes first, since on a full disk the new one may need its room.
	for _, at := range closedAt(names) {
		if err := l.dir.Remove(closedName(at)); err != nil {
			return err
		}
	}
	err = l.retryWithReserve(true, blockLen, func() error { return createEmpty(l.dir, closedName(l.synced)) })
	if errors.Is(err, ErrNoSpace) { // the file only helps to detect damage
		return nil
	}
	return err
}
