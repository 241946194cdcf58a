package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/sys/logging"
	"beanpole/tube"
	"beanpole/wal"
)

// Open replays the log, and returns its journal and the scheduler that it
// held, whose clock reads now. The journal takes the place of config.Journal.
func Open(ctx context.Context, config Config, now tube.Time, scheduling tube.Config) (*Journal, *tube.Scheduler, error) {
	r := newReplay(now)
	r.loader.LimitBodies(config.BodyCache)
	pipeline := startPipeline(r.apply)
	log, err := readLog(ctx, config, pipeline.add)
	pipeline.finish()
	if err != nil {
		return nil, nil, err
	}
	r.useID(r.setAside)
	j := newJournal(config, log, r.liveRecords)
	scheduling.Journal = j
	j.scheduler = r.loader.Finish(scheduling)
	if err := j.setFirstIDsAside(); err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return j, j.scheduler, nil
}

// readLog opens a log, and passes on each of its records.
func readLog(ctx context.Context, config Config, use func(*change)) (*wal.Log, error) {
	progress := progress{log: config.Log, reported: time.Now()}
	var c change
	log, torn, err := wal.Open(config.Dir, config.SegmentSize, func(record wal.Record) error {
		if progress.add(record) && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := c.decode(record); err != nil {
			return err
		}
		use(&c)
		return nil
	})
	if torn != nil {
		config.Log.Warn().Str("file", torn.File).Int64("offset", torn.Offset).
			Msg("dropped the torn tail of the log, which a crash left unfinished")
	}
	return log, err
}

func newJournal(config Config, log *wal.Log, live liveRecords) *Journal {
	j := &Journal{config: config, log: log, liveRecords: live}
	// The replay began tracking at the segment of the first record. Any segments
	// before that one hold no records.
	oldest, _ := log.Segments()
	for ; j.oldest > oldest; j.oldest-- {
		j.segments = slices.Insert(j.segments, 0, new(segment))
	}
	j.oldest = oldest
	j.fetched, j.damageLog = map[uint64]*storedBody{}, logging.Limited(config.Log, 10)
	j.startRead = config.Background
	j.refusals = logging.Limited(config.Log, 1)
	j.growthRefusals = logging.Limited(config.Log, 1)
	return j
}

// A replay feeds changes to a loader, and tracks which records are live.
type replay struct {
	liveRecords
	loader *tube.Loader
	now    tube.Time
}

func newReplay(now tube.Time) *replay {
	return &replay{liveRecords: liveRecords{notes: map[noteKey]note{}}, loader: tube.NewLoader(now), now: now}
}

func (r *replay) apply(c *change) {
	if r.oldest == 0 {
		r.oldest = c.segment
	}
	switch job := &c.job; c.kind {
	case kindJob:
		r.forget(r.loader.Store(job))
		r.keepJob(job.ID, job.Receipt)
	case kindStatus:
		r.loader.Update(job.ID, &job.Status)
		r.loader.Amend(job.ID, r.amend)
		r.useID(job.ID)
	case kindMove:
		r.loader.Move(job)
		r.loader.Amend(job.ID, r.amend)
		r.useID(job.ID)
	case kindDelete:
		r.forget(r.loader.Delete(job.ID))
		r.useID(job.ID)
	case kindLastID:
		r.useID(job.ID)
		r.setAside = cmp.Or(c.setAside, r.setAside)
	case kindPause:
		r.pause(c.noted.name, c.noted.length, c.noted.note)
	case kindSchedule:
		r.schedule(c.noted.name, c.noted.schedule, c.noted.note)
	}
}

func (r *replay) useID(id uint64) {
	r.lastID = max(r.lastID, id)
	r.loader.UseID(id)
}

func (r *replay) pause(name string, length uint32, n note) {
	r.loader.Pause(name, length, n.until)
	if key := (noteKey{kindPause, name}); length > 0 && n.until > r.now {
		r.keepNote(key, n)
	} else {
		r.forgetNote(key)
	}
}

func (r *replay) schedule(name string, state tube.Schedule, n note) {
	r.loader.Schedule(name, state)
	r.useID(state.Job)
	if key := (noteKey{kindSchedule, name}); state.Last != 0 {
		r.keepNote(key, n)
	} else {
		r.forgetNote(key)
	}
}

// progress logs how far a long replay has come.
type progress struct {
	log              zerolog.Logger
	reported         time.Time
	records          int
	bytes, nextCheck int64
}

// add counts a record, and reports whether it is time to check for cancellation.
func (p *progress) add(record wal.Record) bool {
	p.records++
	if p.bytes += int64(record.Size); p.bytes < p.nextCheck {
		return false
	}
	p.nextCheck = p.bytes + 1<<20
	if time.Since(p.reported) >= time.Second {
		p.reported = time.Now()
		p.log.Info().Uint64("segment", record.Segment).Int("records", p.records).Int64("bytes", p.bytes).
			Msg("replaying the log")
	}
	return true
}
