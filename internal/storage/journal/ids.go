package journal

import (
	"cmp"
	"encoding/binary"

	"beanpole/internal/storage/codec"
	"beanpole/internal/storage/lost"
)

// A client may learn an id before its job is synced. So that a power cut cannot have
// that id given out again, the log sets ids aside ahead of their use, and a start
// skips all that are set aside. A clean stop gives the unused ones back.

// idsAhead is how many ids are set aside, each time that half of them are used. A repair
// must not take those that a start has skipped for lost jobs.
const idsAhead = 2 * lost.MaxSkip

// maxIDRecord is the most that a record of ids takes.
const maxIDRecord = 1 + 2*binary.MaxVarintLen64

// An idLimit follows how far the ids that this process has set aside are synced.
type idLimit struct {
	syncer *Syncer
	ahead  uint64 // zero if no id is seen before it is synced

	newest          uint64 // that has been used
	synced, written uint64
	sync            uint64 // the number of the one that covers written
}

func newIDLimit(config Config, s *Syncer) idLimit {
	if config.SyncInterval == 0 {
		return idLimit{}
	}
	return idLimit{syncer: s, ahead: cmp.Or(config.idsAhead, idsAhead)}
}

// isOverrun reports whether an id has been used that a power cut could bring back.
func (l *idLimit) isOverrun() bool {
	if l.synced < l.written && l.syncer.ended >= l.sync {
		l.synced = l.written
	}
	return l.newest > l.synced
}

// useID comes before the record of a new job. It reports whether it has set more ids aside.
func (r *recorder) useID(id uint64) bool {
	l := &r.ids
	if l.ahead == 0 {
		return false
	}
	if l.newest = id; id+l.ahead/2 <= l.written {
		return false
	}
	l.isOverrun() // takes note of the last limit's sync
	l.written = id + l.ahead
	r.appendIDs(l.written)
	l.sync = l.syncer.Request()
	return true
}

// appendIDs records the last id, and replaces the limit.
func (r *recorder) appendIDs(limit uint64) {
	r.ledger.setAside = limit
	r.head = codec.AppendNumbers(append(r.head[:0], kindLastID), max(limit, r.ledger.lastID), r.ledger.lastID)
	r.append(r.head, nil)
}

// returnIDs lets the next start go on without a jump, if there is room to say so.
func (r *recorder) returnIDs() {
	if r.ledger.setAside > r.ledger.lastID && r.log.MakeRoom(maxIDRecord, false) == nil {
		r.appendIDs(0)
	}
}
