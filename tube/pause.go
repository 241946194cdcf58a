package tube

import (
	"slices"
	"strings"
)

// Pause is SetPause for a tube that exists or is paused. It reports whether there is one.
func (s *Scheduler) Pause(name string, length uint32) bool {
	if !s.Exists(name) && !s.IsPaused(name) {
		return false
	}
	s.SetPause(name, length)
	return true
}

// SetPause keeps a tube's jobs from workers for some seconds; zero resumes it. The tube
// need not exist, and the pause lasts however often the tube is removed.
func (s *Scheduler) SetPause(name string, length uint32) {
	t := s.tubes.tubeNamed(name)
	t.stats.Pauses++
	s.tubes.setPause(t, length)
	s.watchers.maybeServe(t)
	s.lifecycle.serve()
	s.tubes.maybeDrop(t)
}

// IsPaused reports whether a tube is paused, whether or not it exists.
func (s *Scheduler) IsPaused(name string) bool {
	if t := s.tubes.byName[name]; t != nil {
		return t.resumeAt != 0
	}
	r := s.tubes.records.byName[name]
	return r != nil && r.pause > 0
}

// setPause must be followed by maybeServe if it may end a pause that clients wait for.
func (ts *tubeSet) setPause(t *tube, length uint32) {
	ts.copyForSnapshot(t)
	t.stats.Pause, t.resumeAt = length, ts.now+seconds(length)
	if length == 0 {
		t.resumeAt, t.keepsPause = 0, false
	}
	ts.rearm(t)
	if ts.journal != nil {
		ts.journal.Pause(t.name, length, ts.now+seconds(length))
	}
}

// absentAlarm returns when the next pause of an absent tube ends.
func (ts *tubeSet) absentAlarm() Time {
	if r, ok := ts.records.paused.Min(); ok {
		return r.until
	}
	return Never
}

// endAbsentPause ends that pause. The tube has no job that a client could be waiting for.
func (ts *tubeSet) endAbsentPause() {
	r, _ := ts.records.paused.Min()
	t := ts.tubeNamed(r.name)
	ts.setPause(t, 0)
	ts.maybeDrop(t)
}

// absentPauses returns the records of the absent tubes that are paused, by name.
func (ts *tubeSet) absentPauses() []*tubeRecord {
	return slices.SortedFunc(ts.records.paused.All(), func(a, b *tubeRecord) int { return strings.Compare(a.name, b.name) })
}

// pauseMemory estimates the bytes of those pauses, of which a journal holds a copy.
func (ts *tubeSet) pauseMemory() int64 { return 2 * ts.records.pausedBytes }
