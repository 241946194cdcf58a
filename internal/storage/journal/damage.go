package journal

import (
	"slices"

	"github.com/rs/zerolog"

	"beanpole/tube"
	"beanpole/wal"
)

// probeInterval is how often bodies that could not be read are tried again.
const probeInterval = 10 * tube.Second

// damage is the journal's state of bodies that could not be read.
type damage struct {
	suspects  []uint64 // the jobs to try again, in turn
	probing   bool
	nextProbe tube.Time

	damageCount uint64
	damageLog   zerolog.Logger // limited, since a disk that fails does so for many jobs
}

// reviewDamage tells the scheduler and the operator how a read of a body has ended.
func (j *Journal) reviewDamage(b *storedBody) {
	cache := j.scheduler.BodyCache()
	if b.err == nil {
		if cache.Stats().Damaged > 0 && j.AdmitChange() && cache.MarkIntact(b.id) {
			j.config.Log.Info().Uint64("job", b.id).Msg("a job's body can be read again, so the job is ready again")
		}
		return
	}
	job := j.scheduler.Describe(b.id)
	if job == nil || !job.Absent {
		return
	}
	isNew, name := j.noteDamage(job), job.Tube
	describe := func(e *zerolog.Event) *zerolog.Event {
		return e.Err(b.err).Uint64("job", b.id).Str("tube", name).Str("file", wal.SegmentName(b.segment)).Int64("offset", b.offset)
	}
	if j.AdmitChange(); cache.MarkDamaged(b.id) {
		describe(j.config.Log.Error()).Msg("buried a job whose body cannot be read")
	} else if isNew {
		describe(j.damageLog.Error()).Msg("a job's body cannot be read")
	}
}

// noteDamage counts a job whose body cannot be read and has it probed, unless it is known as damaged.
func (j *Journal) noteDamage(job *tube.Job) (isNew bool) {
	if job.Damage != tube.Intact {
		return false
	}
	if len(j.suspects) == 0 && !j.probing {
		j.nextProbe = j.scheduler.Now() + probeInterval
	}
	j.damageCount++
	j.suspects = append(j.suspects, job.ID)
	return true
}

func (j *Journal) probeDue() tube.Time {
	if len(j.suspects) == 0 || j.probing {
		return tube.Never
	}
	return j.nextProbe
}

func (j *Journal) maybeProbe() {
	if j.probeDue() > j.scheduler.Now() {
		return
	}
	batch := j.firstBatch(slices.Values(j.suspects), batchBytesToRead)
	j.suspects, j.probing = j.suspects[len(batch):], true
	j.Fetch(batch, func(f *Fetch) {
		f.Release()
		for _, id := range batch {
			if job := j.scheduler.Describe(id); job != nil && job.Damage == tube.Unreadable {
				j.suspects, j.nextProbe = append(j.suspects, id), j.scheduler.Now()+probeInterval
			}
		}
		j.probing = false
	})
}
