package journal

import (
	"slices"

	"beanpole/tube"
	"beanpole/wal"
)

// OldBodies reads a restored scheduler's absent bodies from a log that cannot be resumed.
type OldBodies struct {
	dir    wal.Dir
	places map[uint64]tube.Receipt // by job

	file    wal.File // the last that was read, or nil
	segment uint64
}

// FindBodies looks through all that is intact of a log, and changes nothing. The
// config may have no Dir.
func FindBodies(scheduler *tube.Scheduler, config Config) *OldBodies {
	old := &OldBodies{dir: config.Dir, places: map[uint64]tube.Receipt{}}
	if config.Dir == nil || !scheduler.BodyCache().HasAbsent() {
		return old
	}
	var c change
	err := wal.Salvage(readableFiles{config.Dir}, func(record wal.Record) error {
		if c.decode(record) == nil && c.kind == kindJob {
			if job := scheduler.Describe(c.job.ID); job != nil && needsRead(job) && int(job.Size) == len(c.job.Body) {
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

// Read returns a job's body, if that was found and is still intact.
func (o *OldBodies) Read(id uint64) (body []byte, ok bool) {
	place, found := o.places[id]
	if !found {
		return nil, false
	}
	b := &storedBody{id: id, segment: uint64(place.File), offset: place.Offset, length: int64(place.Size)}
	if o.file == nil || o.segment != b.segment {
		o.Close()
		file, err := o.dir.Open(wal.SegmentName(b.segment))
		if err != nil {
			return nil, false
		}
		o.file, o.segment = file, b.segment
	}
	readSpan(o.file, []*storedBody{b})
	return b.data, b.err == nil
}

// Close closes the file that is open.
func (o *OldBodies) Close() {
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
