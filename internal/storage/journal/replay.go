package journal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
	"beanpole/wal"
)

// replayCache is the body cache during a replay, which fills half of it. More would only delay
// the start, since the bodies that workers want are read ahead of them.
const replayCache = 16 << 20

// Open replays the log, and returns its journal and the scheduler that it held, whose clock
// reads now. The bodies go to an empty store. Both take their places in the scheduler's config.
func Open(ctx context.Context, config Config, now tube.Time, scheduling tube.Config, store *bodies.Store) (*Journal, *tube.Scheduler, error) {
	store.SetLimit(min(config.BodyCache, replayCache))
	scheduling.Bodies = store
	r := newReplay(now, scheduling)
	pipeline := startPipeline(func(c *change) {
		if r.apply(c); c.lost {
			store.MarkLost(c.job.ID)
		}
	})
	log, err := readLog(ctx, config, pipeline.add)
	pipeline.finish()
	if err != nil {
		return nil, nil, err
	}
	store.SetLimit(config.BodyCache)
	r.useID(r.setAside)
	j := newJournal(config, log, r.ledger, store)
	scheduler := r.loader.Finish(j.recorder)
	if err := j.start(config, scheduler); err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return j, scheduler, nil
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

// A replay feeds changes to a loader, and tracks which records are live.
type replay struct {
	*ledger
	loader *tube.Loader
	now    tube.Time
}

func newReplay(now tube.Time, scheduling tube.Config) *replay {
	return &replay{ledger: newLedger(), loader: tube.NewLoader(now, scheduling), now: now}
}

func (r *replay) apply(c *change) {
	if r.oldest == 0 {
		r.oldest = c.segment
	}
	switch job := &c.job; c.kind {
	case kindJob:
		r.forget(r.loader.Store(job, c.body))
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
		r.loader.Pause(c.noted.name, c.noted.length, c.noted.until)
		r.notePause(c.kind, c.noted)
	case kindGroupPause:
		r.loader.PauseGroup(c.noted.name, c.noted.group, c.noted.length, c.noted.until)
		r.notePause(c.kind, c.noted)
	case kindSchedule:
		r.schedule(c.noted.name, c.noted.schedule, c.noted.note)
	}
}

func (r *replay) useID(id uint64) {
	r.lastID = max(r.lastID, id)
	r.loader.UseID(id)
}

func (r *replay) notePause(kind byte, pause *noted) {
	if key := (noteKey{kind, pause.name, pause.group}); pause.length > 0 && pause.until > r.now {
		r.keepNote(key, pause.note)
	} else {
		r.forgetNote(key)
	}
}

func (r *replay) schedule(name string, state tube.Schedule, n note) {
	r.loader.Schedule(name, state)
	r.useID(state.Job)
	if key := (noteKey{kind: kindSchedule, name: name}); state.Last != 0 {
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
