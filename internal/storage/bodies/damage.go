package bodies

import (
	"errors"

	"github.com/rs/zerolog"

	"beanpole/internal/sys/logging"
	"beanpole/tube"
)

// Damage is what is wrong with a body.
type Damage uint8

// The kinds of damage.
const (
	Intact     Damage = iota
	Unreadable        // its last read has failed
	Lost              // the disk no longer has it
)

// ProbeInterval is how often bodies that could not be read are tried again.
const ProbeInterval = 10 * tube.Second

type damage struct {
	kind     Damage
	setAside bool
}

// damages knows the bodies that could not be read.
type damages struct {
	byJob          map[uint64]damage
	count, repairs uint64

	suspects  []uint64 // the jobs to try again, in turn
	probing   bool
	nextProbe tube.Time

	disk      Disk
	recovered func(id uint64, wasSetAside bool)
	log       zerolog.Logger // limited, since a disk that fails does so for many jobs
}

func (d *damages) attach(config Config) {
	d.disk, d.recovered, d.log = config.Disk, config.Recovered, logging.Limited(config.Log, 10)
}

// Damage returns what is known to be wrong with a job's body.
func (s *Store) Damage(id uint64) Damage { return s.damage.byJob[id].kind }

// MarkLost gives up a job's body.
func (s *Store) MarkLost(id uint64) {
	if s.jobs != nil && s.Damage(id) == Intact {
		s.damage.count++
	}
	s.cache.remove(id)
	s.damage.byJob[id] = damage{kind: Lost}
}

// MarkSetAside notes that a job has been buried for its damage. See Config.Recovered.
func (s *Store) MarkSetAside(id uint64) {
	if d, damaged := s.damage.byJob[id]; damaged {
		s.damage.byJob[id] = damage{d.kind, true}
	}
}

func (d *damages) note(job *tube.Job, r *Read, now tube.Time) {
	if d.byJob[job.ID].kind != Intact {
		return
	}
	d.count++
	d.log.Error().Err(r.Err).Uint64("job", job.ID).Str("tube", job.Tube).Str("file", d.disk.Name(r.File)).Int64("offset", r.Offset).
		Msg("a job's body cannot be read")
	if errors.Is(r.Err, ErrLost) {
		d.byJob[job.ID] = damage{kind: Lost}
		return
	}
	if len(d.suspects) == 0 && !d.probing {
		d.nextProbe = now + ProbeInterval
	}
	d.byJob[job.ID], d.suspects = damage{kind: Unreadable}, append(d.suspects, job.ID)
}

func (d *damages) clear(id uint64) {
	if was := d.byJob[id]; was.kind == Unreadable {
		if delete(d.byJob, id); d.recovered != nil {
			d.recovered(id, was.setAside)
		}
	}
}

func (d *damages) probeDue() tube.Time {
	if len(d.suspects) == 0 || d.probing {
		return tube.Never
	}
	return d.nextProbe
}

func (s *Store) startProbe(now tube.Time) {
	d := &s.damage
	if d.probeDue() > now {
		return
	}
	ids := Batch(func(yield func(*tube.Job) bool) {
		for more := true; more && len(d.suspects) > 0; d.suspects = d.suspects[1:] {
			if id := d.suspects[0]; s.Damage(id) == Unreadable {
				more = yield(s.jobs.Describe(id))
			}
		}
	}, BatchBytes)
	var f *Fetch
	d.probing, f = true, s.Fetch(ForUpkeep, ids, func() {
		f.Release()
		for _, id := range f.ids {
			if s.Damage(id) == Unreadable {
				d.suspects, d.nextProbe = append(d.suspects, id), now+ProbeInterval
			}
		}
		d.probing = false
	})
}
