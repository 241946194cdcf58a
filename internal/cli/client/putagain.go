package client

import (
	"cmp"
	"errors"

	"beanpole/internal/payload"
	"beanpole/protocol"
)

// ErrInBatch is the error for a job that is not put again, since its batch would count it twice.
var ErrInBatch = errors.New("it is of a Laravel batch, which would count it twice and finish early; use artisan queue:retry")

// Again says how a finished job is put again.
type Again struct {
	To    string // by default where the job was, or for a dead letter where that came from
	Delay uint32
	Force bool // even if it is of a batch
}

// PutAgain puts a finished job's body as a new job, with its priority and time to run.
func (s *Session) PutAgain(id uint64, how Again) (newID uint64, tube string, err error) {
	job, err := s.FinishedJob(id)
	if err != nil {
		return 0, "", err
	}
	body, err := s.FinishedBody(id)
	if err != nil {
		return 0, "", err
	}
	if !how.Force && payload.DependentsOf(body).Batch {
		return 0, "", ErrInBatch
	}
	tube = cmp.Or(how.To, job.Origin, job.Tube)
	if err := s.Use(tube); err != nil {
		return 0, "", err
	}
	// An older server can only take the job as a new one.
	if _, err := s.do(protocol.Accepting, protocol.MarkPutAgain, decimal(id)); err != nil && !errors.Is(err, ErrUnsupported) {
		return 0, "", err
	}
	limit, err := s.MaxJobSize()
	if err == nil && len(body) > limit { // a worker has put it
		err = s.AllowLargePut()
	}
	if err != nil {
		return 0, "", err
	}
	newID, err = s.Put(body, job.Priority, how.Delay, job.TTR)
	return newID, tube, err
}
