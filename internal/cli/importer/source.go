package importer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"beanpole/internal/cli/client"
)

const (
	// maxBatch is the most jobs that a kill can double.
	maxBatch = client.MaxPipelined
	// maxBatchBytes ends a batch of large bodies early.
	maxBatchBytes = 4 << 20
	// bodiesAtOnce is how many bodies are asked for before their sizes are known.
	bodiesAtOnce = 32
	// maxProbes bounds how many ids are tried for one batch.
	maxProbes = 16 * client.MaxPipelined
)

const (
	ready   = "ready"
	delayed = "delayed"
	buried  = "buried"
)

// states puts the delayed jobs first, since those that fall due meanwhile join the ready ones.
var states = []string{delayed, ready, buried}

// A source is the server that jobs are taken from.
type source struct {
	*client.Session
	isBeanpole bool
}

// activity is what tells whether a source is still in use.
type activity struct {
	jobs, reserved, producers, puts uint64
}

func (s *source) activity() (activity, error) {
	values, err := s.Standard.Stats()
	stats := client.Stats(values)
	reserved := stats.Number("current-jobs-reserved")
	return activity{waiting(stats) + reserved, reserved, stats.Number("current-producers"), stats.Number("cmd-put")}, atSource(err)
}

func count(stats client.Stats, state string) uint64 { return stats.Number("current-jobs-" + state) }

func waiting(stats client.Stats) uint64 {
	return count(stats, ready) + count(stats, delayed) + count(stats, buried)
}

// next returns the first jobs in a state of the used tube, which must be paused.
func (s *source) next(tube, state string, limit int) (batch []client.Import, err error) {
	var jobs []client.Job
	if s.isBeanpole {
		jobs, err = s.Find(client.Selection{Tube: tube, State: state}, limit, "")
	} else {
		jobs, err = s.probe(tube, state, limit)
	}
	if err != nil {
		return nil, err
	}
	size := 0
	for part := range slices.Chunk(jobs, bodiesAtOnce) {
		ids := make([]uint64, len(part))
		for i := range part {
			ids[i] = part[i].ID
		}
		bodies, damaged, err := s.Bodies(ids)
		if err != nil {
			return nil, err
		}
		for i, job := range part {
			switch {
			case slices.Contains(damaged, job.ID) && len(batch) == 0:
				return nil, stuckError{fmt.Errorf("job %d: %w", job.ID, client.ErrDamaged)}
			case slices.Contains(damaged, job.ID), size >= maxBatchBytes:
				return batch, nil
			case bodies[i] != nil: // or else it has just been deleted
				job.TimeLeft = roundUp(job.TimeLeft)
				batch, size = append(batch, client.Import{Job: job, Body: bodies[i]}), size+len(bodies[i])
			}
		}
	}
	return batch, nil
}

// roundUp makes up for the fraction that a server drops from a time, so that nothing ends early.
func roundUp(seconds uint64) uint64 { return min(seconds+1, math.MaxUint32) }

// probe stands in for the list that beanstalkd lacks. That serves by priority and then by id,
// so the jobs that come after the first are those of its priority among the next ids. Delayed
// jobs carry their order with them. Only a peek shows the order of burial, one job at a time.
func (s *source) probe(tube, state string, limit int) (jobs []client.Job, err error) {
	peek := s.Standard.PeekReady
	switch state {
	case delayed:
		peek = s.Standard.PeekDelayed
	case buried:
		peek, limit = s.Standard.PeekBuried, 1
	}
	first, _, err := peek()
	if client.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for id, width := first, 1; id < first+maxProbes && len(jobs) < limit; width = client.MaxPipelined {
		ids := make([]uint64, width)
		for i := range ids {
			ids[i], id = id, id+1
		}
		found, err := s.StatsJobs(ids)
		if err != nil {
			return nil, err
		}
		before := len(jobs)
		for _, job := range found {
			if job.Tube == tube && job.State == state && (state != ready || len(jobs) == 0 || job.Priority == jobs[0].Priority) {
				jobs = append(jobs, job)
			}
		}
		if len(jobs) == before {
			break
		}
	}
	return jobs[:min(len(jobs), limit)], nil
}

// checkUnordered refuses a tube whose order depends on jobs that are delayed or held.
func (s *source) checkUnordered(tube string) error {
	if !s.isBeanpole {
		return nil
	}
	t, err := s.Tube(tube)
	if err == nil && t.Ordered() {
		return stuckError{errors.New("its ordered groups cannot be moved while they are served; use backup, or dump and load")}
	}
	return err
}
