package journal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"beanpole/tube"
	"beanpole/wal"
)

// Open replays the log, and returns its journal and the scheduler that it
// held, whose clock reads now. The journal takes the place of config.Journal.
func Open(ctx context.Context, config Config, now tube.Time, scheduling tube.Config) (*Journal, *tube.Scheduler, error) {
	r := newReplay(now)
	progress := progress{log: config.Log, reported: time.Now()}
	log, torn, err := wal.Open(config.Dir, config.SegmentSize, func(record wal.Record) error {
		if progress.add(record) && ctx.Err() != nil {
			return ctx.Err()
		}
		return r.apply(record)
	})
	if err != nil {
		return nil, nil, err
	}
	if torn != nil {
		config.Log.Warn().Str("file", torn.File).Int64("offset", torn.Offset).
			Msg("dropped the torn tail of the log, which a crash left unfinished")
	}

	j := &Journal{config: config, log: log, ledger: r.ledger}
	// The ledger began at the first record; any segments before it are empty.
	oldest, _ := log.Segments()
	if j.oldest > oldest {
		j.segments = append(make([]segment, j.oldest-oldest), j.segments...)
	}
	j.oldest = oldest
	j.refusals = config.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	j.growthRefusals = config.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	scheduling.Journal = j
	j.scheduler = r.loader.Finish(scheduling)
	return j, j.scheduler, nil
}

// A replay feeds records to a loader, and keeps the ledger as it goes.
type replay struct {
	ledger
	loader *tube.Loader
	now    tube.Time
	job    tube.Job
}

func newReplay(now tube.Time) *replay {
	return &replay{ledger: ledger{notes: map[noteKey]note{}}, loader: tube.NewLoader(now), now: now}
}

func (r *replay) apply(record wal.Record) error {
	if r.oldest == 0 {
		r.oldest = record.Segment
	}
	stored := receipt(record.Segment, record.Size)
	d := decoder{rest: record.Data[1:]}
	switch kind := record.Data[0]; kind {
	case kindJob:
		if d.job(&r.job); d.err == nil {
			r.job.Receipt = stored
			r.forget(r.loader.Store(&r.job))
			r.keepJob(r.job.ID, stored)
		}
	case kindStatus:
		if d.status(&r.job); d.err == nil {
			r.loader.Update(r.job.ID, &r.job.Status)
			r.loader.Amend(r.job.ID, r.amend)
			r.useID(r.job.ID)
		}
	case kindMove:
		d.status(&r.job)
		if d.home(&r.job); d.err == nil {
			r.loader.Move(&r.job)
			r.loader.Amend(r.job.ID, r.amend)
			r.useID(r.job.ID)
		}
	case kindDelete:
		id := d.id()
		r.forget(r.loader.Delete(id))
		r.useID(id)
	case kindLastID:
		r.useID(d.id())
	case kindPause:
		if length, until, name := d.uint32(), d.time(), d.name(""); d.err == nil {
			r.pause(name, length, note{slices.Clone(record.Data), stored, until})
		}
	case kindSchedule:
		state := tube.Schedule{Last: d.time(), Job: d.id(), Version: d.uint32()}
		if name := d.name(""); d.err == nil {
			r.schedule(name, state, note{slices.Clone(record.Data), stored, tube.Never})
		}
	default:
		return fmt.Errorf("segment %d has a record of the unknown kind %d: %w", record.Segment, kind, wal.ErrNewer)
	}
	if d.err != nil {
		return fmt.Errorf("segment %d: %w", record.Segment, d.err)
	}
	return nil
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
	bytes, lookAfter int64
}

// add counts a record, and reports whether it is time to look up from the work.
func (p *progress) add(record wal.Record) bool {
	p.records++
	if p.bytes += int64(record.Size); p.bytes < p.lookAfter {
		return false
	}
	p.lookAfter = p.bytes + 1<<20
	if time.Since(p.reported) >= time.Second {
		p.reported = time.Now()
		p.log.Info().Uint64("segment", record.Segment).Int("records", p.records).Int64("bytes", p.bytes).
			Msg("replaying the log")
	}
	return true
}
