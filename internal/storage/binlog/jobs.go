package binlog

import (
	"bytes"
	"iter"
	"maps"
	"math"
	"slices"

	"beanpole/tube"
)

// A job is its last record, and its own copy of the tube's name and the body.
type job struct {
	record
	tube string
}

// apply takes in a whole record, unless it contradicts the job's earlier ones.
func (l *Log) apply(r *record) bool {
	j, update := l.jobs[r.id], len(r.name) == 0
	if update && j != nil && (r.created != j.created || r.size != j.size) {
		return false
	}
	l.records++
	l.LastID = max(l.LastID, r.id)

	// A whole record of a buried job is compaction's copy, and keeps its place.
	if r.state != buried {
		delete(l.burials, r.id)
	} else if update {
		l.burials[r.id] = l.records
	}

	switch {
	case r.state == deleted:
		delete(l.jobs, r.id)
		l.tracker.Deleted(r.id)
	case !update:
		if string(r.name) != l.lastTube {
			l.lastTube = string(r.name)
		}
		r.name, r.body = nil, bytes.Clone(r.body)
		l.jobs[r.id] = &job{*r, l.lastTube}
		l.tracker.Stored(r.id)
	case j != nil:
		r.name, r.body = nil, j.body
		j.record = *r
	default:
		// Its whole record was in a file that is gone, and may come again.
		l.mention(r)
	}
	return true
}

func (l *Log) mention(r *record) {
	l.LastID = max(l.LastID, r.id)
	l.tracker.Mentioned(r.id)
}

// Jobs yields the jobs by id, as a restart at the given time finds them. No job has waited
// by then: beanstalkd records neither a reserve nor a release without a delay, so a
// worker may have held any job until the end.
func (l *Log) Jobs(now tube.Time) iter.Seq2[*tube.Job, []byte] {
	return func(yield func(*tube.Job, []byte) bool) {
		for _, id := range slices.Sorted(maps.Keys(l.jobs)) {
			j := l.jobs[id]
			status := tube.Status{
				State: tube.Ready, At: now, Order: id, Priority: j.priority, Delay: uint32(j.delay / tube.Second),
				Reserves: j.reserves, Timeouts: j.timeouts, Releases: j.releases, Buries: j.buries, Kicks: j.kicks,
			}
			if j.kicks == 0 { // after a kick, the binlog does not say how many attempts followed it
				status.Attempts = uint16(min(j.reserves, math.MaxUint16))
			}
			switch j.state {
			case reserved:
				// The server's stop ended this reservation, so only Attempts counts it.
				status.Reserves = max(1, j.reserves) - 1
			case delayed:
				status.State, status.At = tube.Delayed, max(now, j.deadline)
			case buried:
				// Only the order of burials is known. Those before the oldest file come first.
				status.State, status.At = tube.Buried, now-tube.Time(l.records-l.burials[id])
			}
			if !yield(&tube.Job{
				ID: id, Tube: j.tube, Created: j.created, TTR: uint32(j.ttr / tube.Second), Status: status, Size: uint32(len(j.body)),
			}, j.body) {
				return
			}
		}
	}
}
