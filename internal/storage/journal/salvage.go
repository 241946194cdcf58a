package journal

import (
	"errors"

	"beanpole/internal/storage/lost"
	"beanpole/tube"
	"beanpole/wal"
)

// Damaged reports whether an error from Open is damage that a repair can work around.
func Damaged(err error) bool {
	return errors.As(err, new(*wal.Gap)) || errors.Is(err, errMalformed)
}

// A Salvage is what can be saved of a log.
type Salvage struct {
	Gaps      []wal.Gap
	Lost      []uint64 // jobs that seem alive, but have no intact body
	Jobs      int      // that are saved
	LastID    uint64   // that a client may have seen
	HadJobs   bool     // as far as the records tell
	LastOrder uint64

	dir       wal.Dir
	malformed map[int]bool // by the records' numbers, from 1
	waits     [][]byte     // records that start anew the waits that lost records leave unknown
}

// Examine replays every intact record of a log, and changes nothing. A log of a
// newer version is an error.
func Examine(dir wal.Dir, now tube.Time) (*Salvage, error) {
	s := &Salvage{dir: dir, malformed: map[int]bool{}}
	r, tracker, n := newReplay(now, tube.Config{}), lost.NewTracker(), 0
	var c change
	var known map[uint64]bool // the jobs with a record after the last loss; nil before the first
	err := wal.Salvage(dir, func(record wal.Record) error {
		n++
		switch err := c.decode(record); {
		case errors.Is(err, errMalformed):
			s.malformed[n], known = true, map[uint64]bool{}
			tracker.Gap()
		case err != nil:
			return err
		default:
			r.apply(&c)
			track(tracker, &c)
			if known != nil && (c.kind == kindJob || c.kind == kindStatus || c.kind == kindMove) {
				known[c.job.ID] = true
			}
			s.LastOrder = max(s.LastOrder, c.job.Order)
		}
		return nil
	}, func(gap wal.Gap) {
		s.Gaps, known = append(s.Gaps, gap), map[uint64]bool{}
		tracker.Gap()
	})
	if err != nil {
		return nil, err
	}
	if known != nil {
		for job := range r.loader.FreshWaits(known) {
			s.waits = append(s.waits, appendStatus(nil, kindStatus, job, 0))
		}
	}
	stats := r.loader.Finish(nil).Stats()
	s.Lost, s.Jobs, s.LastID = tracker.IDs(), stats.Jobs.Total(), max(r.lastID, r.setAside)
	s.HadJobs = r.lastID > 0
	return s, nil
}

// track tells the tracker about a change, so that lost jobs can be named. Records
// of the kinds that it ignores are saved all the same.
func track(tracker *lost.Tracker, c *change) {
	switch c.kind {
	case kindJob:
		tracker.Stored(c.job.ID)
	case kindStatus, kindMove:
		tracker.Mentioned(c.job.ID)
	case kindDelete:
		tracker.Deleted(c.job.ID)
	case kindLastID:
		tracker.Used(c.job.ID)
	}
}

// Malformed returns the number of records that have a valid checksum, but make no sense.
func (s *Salvage) Malformed() int { return len(s.malformed) }

// CopyTo writes the intact records as they are, whatever their kind, and then the new waits.
func (s *Salvage) CopyTo(w *Writer) error {
	n := 0
	err := wal.Salvage(s.dir, func(record wal.Record) error {
		if n++; !s.malformed[n] {
			w.log.Append(record.Data, nil)
		}
		return nil
	}, func(wal.Gap) {})
	for _, record := range s.waits {
		w.log.Append(record, nil)
	}
	return err
}
