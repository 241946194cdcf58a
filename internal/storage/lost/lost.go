// Package lost works out which jobs a damaged log has lost, from the records
// that are left.
package lost

import "slices"

// MaxSkip is the longest run of unseen ids that is counted as jobs lost in a gap.
const MaxSkip = 1 << 19

// A Tracker is told of a log's records and gaps in order.
type Tracker struct {
	whole    map[uint64]bool // for each live job, whether its body was seen
	highest  uint64
	afterGap bool
}

// NewTracker returns a tracker for the start of a log.
func NewTracker() *Tracker { return &Tracker{whole: map[uint64]bool{}} }

// Gap notes a part of the log that cannot be read.
func (t *Tracker) Gap() { t.afterGap = true }

// Stored notes a job's whole record.
func (t *Tracker) Stored(id uint64) {
	t.Used(id)
	t.whole[id] = true
}

// Mentioned notes a record that shows a job to be alive, but lacks its body.
func (t *Tracker) Mentioned(id uint64) {
	t.Used(id)
	if !t.whole[id] {
		t.whole[id] = false
	}
}

// Deleted notes the end of a job.
func (t *Tracker) Deleted(id uint64) {
	t.Used(id)
	delete(t.whole, id)
}

// Used notes that an id was given out. Ids count up by one, so any that were
// skipped across a gap belong to jobs that were put in it.
func (t *Tracker) Used(id uint64) {
	if id <= t.highest {
		return
	}
	if t.afterGap && t.highest > 0 && id-t.highest <= MaxSkip {
		for skipped := t.highest + 1; skipped < id; skipped++ {
			t.whole[skipped] = false
		}
	}
	t.highest, t.afterGap = id, false
}

// IDs returns the jobs that seem alive and have no body, in order.
func (t *Tracker) IDs() (ids []uint64) {
	for id, whole := range t.whole {
		if !whole {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
