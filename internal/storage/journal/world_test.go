package journal_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

// A plan decides all that happens in a world.
type plan struct {
	seed        uint64
	interval    time.Duration
	passes      int
	segmentSize int64
	maxBody     uint32
	diskSize    int64
	policies    []tube.Policy
	bodyCache   int64
	groups      bool // the policies are groupPolicies, and most bodies have a key
}

// A world runs a workload, with restarts of every kind, and remembers each
// state that it went through. A crash must lead back to one of them.
type world struct {
	plan
	*rig
	dir     *crashfs.Dir
	random  *rand.Rand
	lastID  uint64
	given   uint64 // the last id that a client may have seen
	history []state

	// The first states of history that a kill and a power cut may lead back to.
	acknowledged, durable int
	syncing               int // what the background sync will make durable

	midway bool     // through a piecemeal change
	checks []func() // that wait for its end

	lastBody           []byte // of the latest put
	read               uint64
	refused            int
	deferred, keysRead int
	migrated           uint64
}

func newWorld(p plan) *world {
	w := &world{plan: p, dir: new(crashfs.Dir), random: seeded(p.seed), history: []state{{}}}
	w.dir.SetLimit(p.diskSize)
	return w
}

func (w *world) note() { w.history = append(w.history, w.observe(w.rig)) }

// observe notes each job with the body that it was put with, since that may be absent now.
// A body that is there must be the same.
func (w *world) observe(s *rig) state {
	seen, previous := observe(s, w.lastID), w.history[len(w.history)-1].jobs
	for i := 0; i < len(seen.jobs) && w.bodyCache > 0; i++ {
		j, put := &seen.jobs[i], job{size: len(w.lastBody), checksum: crc32.ChecksumIEEE(w.lastBody)}
		if old := slices.IndexFunc(previous, func(old job) bool { return old.id == j.id }); old >= 0 {
			put = previous[old]
		}
		if _, ok := s.store.Bytes(j.id); ok && j.checksum != put.checksum || j.size != put.size {
			panic(fmt.Sprint("the body of job ", j.id, " has changed"))
		}
		j.checksum = put.checksum
	}
	return seen
}

// notePiecemeal is for the end of many reservations, each of which has a record of its own.
func (w *world) notePiecemeal(s *rig) {
	seen := w.observe(s)
	seen.piecemeal = true
	w.history = append(w.history, seen)
}

// piecemeal makes such a change. A crash within it can be judged only once its end is noted.
func (w *world) piecemeal(change func()) {
	w.midway = true
	change()
	w.notePiecemeal(w.rig)
	for _, check := range w.checks {
		check()
	}
	w.midway, w.checks = false, nil
}

func (w *world) whenNoted(check func()) {
	if w.midway {
		w.checks = append(w.checks, check)
	} else {
		check()
	}
}

// later is a time for a restart, at which nothing has happened yet.
func (w *world) later() tube.Time {
	if w.rig == nil {
		return epoch
	}
	return w.Now() + 1
}

// run stops at the first error, as the server does.
func (w *world) run() error {
	err := w.start(w.dir, 0)
	for i := 0; i < w.passes && err == nil; i++ {
		switch err = w.pass(); {
		case err != nil:
		case w.upTo(19) == 0:
			err = w.restart()
		case w.upTo(9) == 0:
			err = w.goQuiet()
		case w.upTo(2) == 0 && w.finishSync():
			// Only the next commit tells whether the sync succeeded.
			synced := w.syncing
			if err = w.commit(); err == nil {
				w.durable = max(w.durable, synced)
			}
		}
	}
	if err != nil {
		return err
	}
	return w.stop()
}

// finishSomeReads leaves the others running, also while their segments die.
func (w *world) finishSomeReads() {
	w.reads = slices.DeleteFunc(w.reads, func(run func()) bool {
		if w.upTo(2) > 0 {
			return false
		}
		run()
		return true
	})
	w.deliver()
}

func (w *world) pass() error {
	w.finishSomeReads()
	for range 1 + w.upTo(5) {
		w.Advance(w.Now()+tube.Time(2+w.upTo(1e7)), 0)
		if !w.journal.Admission.Change() {
			return errors.Join(w.Commit(), errors.New("a worker was refused"))
		}
		w.operate()
		w.deferred += w.journal.Deferred()
	}
	return w.commit()
}

func (w *world) commit() error {
	running := w.sync != nil
	if err := w.Commit(); err != nil {
		return err
	}
	stats := w.store.Stats()
	if w.read = max(w.read, stats.Reads); stats.FoundDamaged > 0 {
		return fmt.Errorf("a body could not be read: %s", &w.log)
	}
	w.given = w.lastID
	w.acknowledged = len(w.history) - 1
	if w.interval == 0 && !w.history[w.durable].lacksOnlyReservations(w.history[w.acknowledged], w.Now(), w.policies) {
		w.durable = w.acknowledged
	}
	if !running {
		w.syncing = w.acknowledged
	}
	return nil
}

func (w *world) goQuiet() error {
	if err := w.idle(w.Now() + tube.Time(interval)); err != nil {
		return err
	}
	if w.interval != journal.SyncNever {
		w.durable = w.acknowledged
	}
	return nil
}

func (w *world) stop() error {
	if err := w.journal.Close(); err != nil {
		return err
	}
	w.durable = w.acknowledged
	return nil
}

func (w *world) restart() error {
	// The reads that follow a commit flush the log, whose error only the next commit reports.
	if w.bodyCache > 0 {
		if err := w.journal.Commit(w.Now()); err != nil {
			return err
		}
	}
	w.migrated += w.journal.Stats().Migrated
	switch w.upTo(2) {
	case 0:
		return w.start(w.dir.PowerCut(w.random.Uint64()), w.durable)
	case 1:
		if err := w.stop(); err != nil {
			return err
		}
	}
	return w.start(w.dir.Kill(), w.acknowledged)
}

// start goes on from what a directory holds, which is no older than a state of history.
func (w *world) start(dir *crashfs.Dir, oldest int) error {
	dir.Before, w.dir, w.acknowledged = w.dir.Before, dir, oldest
	// Opening may itself write and crash, so copies tell first what it will find
	// and what the policies will make of that.
	plain, err := open(dir.Kill(), w.segmentSize, 0, w.later())
	if err != nil {
		return err
	}
	ruled, err := open(dir.Kill(), w.segmentSize, 0, w.later(), w.policies...)
	if err != nil {
		return err
	}
	lastID := plain.LastID()
	got := observe(plain, lastID)
	found, err := w.find(got, oldest, plain.Now())
	if err != nil {
		return err
	}
	w.lastID, w.history = lastID, append(w.history[:found+1], got)
	w.notePiecemeal(ruled)

	r, err := openWithFewIDs(journal.Config{Dir: dir, SegmentSize: w.segmentSize, SyncInterval: w.interval, BodyCache: w.bodyCache}, w.later(), w.policies...)
	if err != nil {
		return err
	}
	w.rig = r
	return w.commit()
}

// find returns the last state of history, from the given one on, that a
// restart may have made this one of.
func (w *world) find(got state, oldest int, now tube.Time) (int, error) {
	if got.lastID < w.given {
		return 0, fmt.Errorf("the ids after %d are given out again, up to %d", got.lastID, w.given)
	}
	for i, want := range slices.Backward(w.history[oldest:]) {
		// One change can take two records: a tube's last job goes, then its pause.
		previous := w.history[oldest+max(0, i-1)]
		skipped := w.interval != 0 && want.lastID < got.lastID
		if (want.lastID == got.lastID || skipped) && want.sameJobs(got, previous, now) && (want.sameNotes(got, now) || previous.sameNotes(got, now)) {
			return oldest + i, nil
		}
	}
	return 0, fmt.Errorf("recovered\n%+v\nwhich is none of the %d states from\n%+v", got, len(w.history)-oldest, w.history[oldest])
}
