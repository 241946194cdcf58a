package tube

import (
	"cmp"
	"slices"

	"beanpole/heap"
)

// A tube without jobs or clients is removed, as in beanstalkd, which happens to a real
// queue all the time. Its pause and its counters outlast that in a record.

const (
	// keepCounters is how long the counters of an absent tube last, once it is not paused.
	keepCounters = 3600 * Second
	// maxIdleRecords bounds the records that last only for their counters. The oldest go first.
	maxIdleRecords = 10_000
)

// A tubeRecord is what is known of a tube beside its present existence.
type tubeRecord struct {
	name string
	// number is the tube's. It stays taken while the tube is absent, so that ScanTubes meets
	// a tube once, however often it comes and goes.
	number  uint32
	earlier totals // of the existences that have ended

	// These are zero while the tube exists.
	pause      uint32
	until      Time           // the end of the pause, or else of the record
	position   int            // in paused
	neighbours [2]*tubeRecord // in idle
}

func (r *tubeRecord) Before(other *tubeRecord) bool {
	return r.until < other.until || r.until == other.until && r.name < other.name
}

func (r *tubeRecord) Position() *int { return &r.position }

// tubeRecords has a record for each absent tube that is paused or has counted something
// lately, and for each such tube that has come back.
type tubeRecords struct {
	byName   map[string]*tubeRecord
	byNumber numbered[tubeRecord]
	// The record of an absent tube is in one of these. No timer ends an idle record, since
	// that would make a quiet cluster write: readers pass over it, and a later one evicts it.
	paused heap.Heap[*tubeRecord]
	idle   recordList // the first to end comes first

	bytes, pausedBytes int64 // of all, and of those in paused
}

func (r *tubeRecord) size() int64 { return 220 + int64(len(r.name)) }

func (rs *tubeRecords) add(name string, number uint32) *tubeRecord {
	r := &tubeRecord{name: name, number: number}
	rs.byName[name] = r
	rs.byNumber.set(number, r)
	rs.bytes += r.size()
	return r
}

// remove is for a record that is not paused.
func (rs *tubeRecords) remove(r *tubeRecord) {
	rs.idle.remove(r)
	delete(rs.byName, r.name)
	rs.byNumber.set(r.number, nil)
	rs.bytes -= r.size()
}

func (rs *tubeRecords) setAbsent(r *tubeRecord, pause uint32, until Time) {
	if r.pause, r.until = pause, until; pause == 0 {
		rs.idle.add(r)
		return
	}
	rs.paused.Set(r)
	rs.pausedBytes += r.size()
}

func (rs *tubeRecords) setPresent(r *tubeRecord) {
	if r.pause == 0 {
		rs.idle.remove(r)
	} else {
		rs.paused.Remove(r)
		rs.pausedBytes -= r.size()
	}
	r.pause, r.until = 0, 0
}

// isAbsentAt reports whether the record stands for an absent tube at a time. It allows for nil.
func (r *tubeRecord) isAbsentAt(now Time) bool { return r != nil && (r.pause > 0 || r.until > now) }

// retire follows the removal of a tube. One that has counted nothing leaves no record unless
// it is paused, since any client may name any tube.
func (ts *tubeSet) retire(t *tube) {
	rs := &ts.records
	r, counted := rs.byNumber.at(t.number), totalsOf(&t.stats)
	if r == nil && (t.resumeAt != 0 || counted.hasJobs()) && !ts.legacy.forgetsTubes {
		r = rs.add(t.name, t.number)
	}
	if r == nil {
		ts.freeNumbers = append(ts.freeNumbers, t.number)
		return
	}
	switch r.earlier.add(&counted); {
	case t.resumeAt != 0:
		rs.setAbsent(r, t.stats.Pause, t.resumeAt)
	case r.earlier.hasJobs():
		ts.evictIdle()
		rs.setAbsent(r, 0, ts.now+keepCounters)
	default:
		ts.forget(r)
	}
}

// evictIdle makes room for one idle record. It takes out up to two, so that those whose
// time is up go faster than new ones come.
func (ts *tubeSet) evictIdle() {
	idle := &ts.records.idle
	for range 2 {
		if r := idle.end[before]; r != nil && (r.until <= ts.now || idle.len >= maxIdleRecords) {
			ts.forget(r)
		}
	}
}

func (ts *tubeSet) forget(r *tubeRecord) {
	ts.records.remove(r)
	ts.freeNumbers = append(ts.freeNumbers, r.number)
}

// revive gives a new tube its number, and the pause that it had.
func (ts *tubeSet) revive(t *tube) {
	r := ts.records.byName[t.name]
	if r != nil && !r.isAbsentAt(ts.now) {
		ts.forget(r)
		r = nil
	}
	if r == nil {
		t.number = ts.takeNumber()
		return
	}
	if t.number = r.number; r.pause > 0 {
		t.stats.Pause, t.resumeAt = r.pause, r.until
		ts.rearm(t)
	}
	ts.records.setPresent(r)
}

// RecordMemory estimates the bytes that keep the counters of tubes, which Overhead leaves out.
func (s *Scheduler) RecordMemory() int64 { return s.tubes.records.bytes - s.tubes.records.pausedBytes }

// Known reports whether a tube exists, has a paused group, or will still have a pause or
// counters at a time.
func (s *Scheduler) Known(name string, at Time) bool {
	return s.Exists(name) || s.hasGroupPauses(name) || s.tubes.records.byName[name].isAbsentAt(at)
}

// LastingStats is TubeStats for any tube that is Known, with totals that go on when it is
// removed and comes back.
func (s *Scheduler) LastingStats(name string) (TubeStats, bool) {
	stats, exists := s.TubeStats(name)
	switch r := s.tubes.records.byName[name]; {
	case r.isAbsentAt(s.now):
		if stats.Policy = s.Policy(name); r.pause > 0 {
			stats.Gate, stats.Pause, stats.PauseLeft = Paused, r.pause, max(0, r.until-s.now)
		}
		r.earlier.addTo(&stats)
		return stats, true
	case r != nil && exists:
		r.earlier.addTo(&stats)
	case !exists && s.hasGroupPauses(name):
		return TubeStats{Policy: s.Policy(name)}, true
	}
	return stats, exists
}

// knownNumbered returns the name of the Known tube that has a number, if one has.
func (ts *tubeSet) knownNumbered(number uint32) (name string, ok bool) {
	if t := ts.byNumber.at(number); t != nil {
		return t.name, true
	}
	if r := ts.records.byNumber.at(number); r.isAbsentAt(ts.now) {
		return r.name, true
	}
	return "", false
}

// A recordImage is a tubeRecord in a snapshot.
type recordImage struct {
	Name    string
	Earlier totals
	Pause   uint32
	Until   Time
}

func (r *tubeRecord) image() recordImage { return recordImage{r.name, r.earlier, r.pause, r.until} }

// image has the idle records last, in their order, and the others by name.
func (rs *tubeRecords) image() (images []recordImage) {
	for _, r := range rs.byName {
		if !rs.idle.has(r) {
			images = append(images, r.image())
		}
	}
	slices.SortFunc(images, func(a, b recordImage) int { return cmp.Compare(a.Name, b.Name) })
	for r := rs.idle.end[before]; r != nil; r = r.neighbours[after] {
		images = append(images, r.image())
	}
	return images
}

// restoreRecords follows the restoring of the tubes that exist.
func (ts *tubeSet) restoreRecords(images []recordImage) {
	for _, m := range images {
		if t := ts.byName[m.Name]; t != nil {
			ts.records.add(t.name, t.number).earlier = m.Earlier
			continue
		}
		r := ts.records.add(m.Name, ts.takeNumber())
		r.earlier = m.Earlier
		ts.records.setAbsent(r, m.Pause, m.Until)
	}
}
