package journal

import (
	"errors"
	"iter"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

const (
	// copyBatch is how much of the oldest segment compaction reads at once. It must keep
	// up with copyRatio times what clients write while the read runs.
	copyBatch = 4 << 20
	// reclaimBatch is how much is read ahead of a copy on a full disk, which cannot pause.
	reclaimBatch = 12 << 20
)

// The source gives the compactor the bodies that it copies.
type source struct {
	store *bodies.Store
	jobs  jobs
	log   zerolog.Logger

	fetch      *bodies.Fetch
	unreadable uint64    // the job that compaction has stopped at, or zero
	retryAt    tube.Time // when to try that again
}

func (s *source) isPaused() bool {
	return s.unreadable != 0 && s.jobs.Now() < s.retryAt && s.jobs.Describe(s.unreadable) != nil
}

// get returns the body of the first of the uncopied jobs, or that it is lost. If that takes
// a read, it has the next bodies read too, and is not ok until then unless it may wait.
func (s *source) get(id uint64, uncopied iter.Seq[*tube.Job], mayWait bool) (body []byte, lost, ok bool) {
	for {
		if body, ok = s.store.Bytes(id); ok || s.store.Damage(id) == bodies.Lost {
			s.unreadable = 0
			return body, !ok, true
		}
		switch {
		case s.isPaused(), s.fetch.Pending() && !mayWait:
			return nil, false, false
		case s.fetch.Pending():
			s.fetch.Wait()
		case s.fetch.Err(id) != nil:
			s.fail(id, s.fetch.Err(id))
		default:
			s.read(uncopied, copyBatch)
		}
	}
}

func (s *source) fail(id uint64, err error) {
	line := s.log.Error().Err(err).Uint64("job", id)
	if errors.Is(err, bodies.ErrChecksum) || errors.Is(err, bodies.ErrLost) {
		line.Msg("a job's body is lost; the job stays without it until it is deleted")
		s.store.MarkLost(id)
		s.jobs.ClearSize(id)
		return
	}
	// The error may pass, so the body must not be given up.
	line.Msg("the log cannot be compacted until this job is readable again, or deleted")
	s.unreadable, s.retryAt = id, s.jobs.Now()+bodies.ProbeInterval
	s.release()
}

func (s *source) read(uncopied iter.Seq[*tube.Job], bytes int) {
	s.release()
	s.fetch = s.store.Fetch(bodies.ForUpkeep, bodies.Batch(uncopied, bytes), nil)
}

// prefetch reports whether the bodies for a copy on a full disk are at hand, as far as
// they will be.
func (s *source) prefetch(uncopied iter.Seq[*tube.Job]) bool {
	if s.fetch != nil || s.isPaused() {
		return !s.fetch.Pending()
	}
	for job := range uncopied {
		if s.store.Lacks(job.ID) {
			s.read(uncopied, reclaimBatch)
			return false
		}
	}
	return true
}

func (s *source) release() {
	s.fetch.Release()
	s.fetch = nil
}
