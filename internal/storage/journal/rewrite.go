package journal

import (
	"slices"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
	"beanpole/wal"
)

// StoreAll adds the whole state of a scheduler, whose clock is skew behind the wall's. It
// takes the bodies that are not in memory from an old log, which may have no Dir. Those that
// it does not find there it marks as lost, and counts.
func (w *Writer) StoreAll(scheduler *tube.Scheduler, store *bodies.Store, skew tube.Time, old Config) (lost int) {
	l := newLedger()
	l.beginAt(w.log)
	r := &rewrite{recorder: newRecorder(w.log, l, nil, new(Syncer), idLimit{}, zerolog.Nop()), bodies: store}
	r.skew = skew
	found := findBodies(scheduler, store, old)
	defer found.close()
	scheduler.Record(r, func(job *tube.Job) []byte {
		wasLost := store.Damage(job.ID) == bodies.Lost
		body, ok := found.read(job.ID)
		if !ok && !wasLost {
			store.MarkLost(job.ID)
			scheduler.ClearSize(job.ID)
			lost++
		}
		return body
	})
	return lost
}

// A rewrite is a new log's recorder, for jobs that may have lost their bodies.
type rewrite struct {
	*recorder
	bodies *bodies.Store
}

func (r *rewrite) Store(job *tube.Job, body []byte) tube.Receipt {
	return r.store(job, body, r.bodies.Damage(job.ID) == bodies.Lost)
}

// LoadBodies is for a restored scheduler that will have no log. It gives the store all the
// bodies that it lacks, from an old log and while hasRoom. It returns the jobs of the others.
func LoadBodies(scheduler *tube.Scheduler, store *bodies.Store, old Config, hasRoom func() bool) (missing []uint64) {
	found := findBodies(scheduler, store, old)
	defer found.close()
	for _, job := range scheduler.Scan(0) {
		if _, ok := store.Bytes(job.ID); ok {
			continue
		}
		if hasRoom() {
			if body, ok := found.read(job.ID); ok {
				store.Add(job.ID, body, 0)
				continue
			}
		}
		missing = append(missing, job.ID)
	}
	return missing
}

// oldBodies reads a restored scheduler's bodies from memory, or from a log that cannot be resumed.
type oldBodies struct {
	store  *bodies.Store
	dir    wal.Dir
	places map[uint64]tube.Receipt // by job

	file    wal.File // the last that was read, or nil
	segment uint64
}

// findBodies looks through all that is intact of a log, and changes nothing.
func findBodies(scheduler *tube.Scheduler, store *bodies.Store, config Config) *oldBodies {
	old := &oldBodies{store: store, dir: config.Dir, places: map[uint64]tube.Receipt{}}
	if config.Dir == nil || store.Count() == scheduler.JobCount() {
		return old
	}
	var c change
	err := wal.Salvage(readableFiles{config.Dir}, func(record wal.Record) error {
		if c.decode(record) == nil && c.kind == kindJob && !c.lost {
			if job := scheduler.Describe(c.job.ID); job != nil && store.Lacks(job.ID) && int(job.Size) == len(c.body) {
				old.places[job.ID] = c.job.Receipt
			}
		}
		return nil
	}, func(wal.Gap) {})
	if err != nil {
		config.Log.Error().Err(err).Msg("cannot read all of the old log")
	}
	return old
}

// read returns a job's body, if that was found and is still intact.
func (o *oldBodies) read(id uint64) (body []byte, ok bool) {
	place, found := o.places[id]
	if o.dir == nil { // it may have a disk of its own
		return o.store.WaitFor(id)
	}
	if !found {
		return o.store.Bytes(id)
	}
	b := &bodies.Read{ID: id, Place: bodies.Place{File: uint64(place.File), Offset: place.Offset, Length: int64(place.Size)}}
	if o.file == nil || o.segment != b.File {
		o.close()
		file, err := o.dir.Open(wal.SegmentName(b.File))
		if err != nil {
			return nil, false
		}
		o.file, o.segment = file, b.File
	}
	readSpan(o.file, []*bodies.Read{b})
	return b.Body, b.Err == nil
}

func (o *oldBodies) close() {
	if o.file != nil {
		_ = o.file.Close() // it was only read
		o.file = nil
	}
}

// readableFiles leaves out the files that cannot be opened, so that one of them
// does not end a scan.
type readableFiles struct{ wal.Dir }

func (d readableFiles) List() ([]string, error) {
	names, err := d.Dir.List()
	return slices.DeleteFunc(names, func(name string) bool {
		file, err := d.Open(name)
		return err != nil || file.Close() != nil
	}), err
}
