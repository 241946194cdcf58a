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

// An idLimit is the highest id that is set aside.
type idLimit struct {
	written uint64 // by this process, like the next one
	synced  uint64
	newest  uint64 // the last id that needed it
}

// setFirstIDsAside spares the first put a sync that all clients would wait for.
func (j *Journal) setFirstIDsAside() error {
	if j.config.SyncInterval == 0 || j.log.MakeRoom(maxIDRecord, false) != nil {
		return j.log.Flush()
	}
	j.useID(j.lastID)
	return j.syncNow()
}

// useID comes before the record of a new job.
func (j *Journal) useID(id uint64) {
	if j.config.SyncInterval == 0 {
		return // no id is seen before it is synced
	}
	ahead := cmp.Or(j.config.idsAhead, idsAhead)
	if j.ids.newest = id; id+ahead/2 > j.ids.written {
		j.ids.written = id + ahead
		j.appendIDs(j.ids.written)
	}
}

// appendIDs records the last id, and replaces the limit.
func (j *Journal) appendIDs(limit uint64) {
	j.setAside = limit
	j.head = codec.AppendNumbers(append(j.head[:0], kindLastID), max(limit, j.lastID), j.lastID)
	j.append(nil)
}

// returnIDs lets the next start go on without a jump, if there is room to say so.
func (j *Journal) returnIDs() {
	j.lastID = max(j.lastID, j.scheduler.LastID()) // it has skipped those of any crash
	if j.setAside > j.lastID && j.log.MakeRoom(maxIDRecord, false) == nil {
		j.appendIDs(0)
	}
}
