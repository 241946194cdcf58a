package engine

import "beanpole/tube"

// A loss is a job that was taken from a client which has sent no command since. So the client
// hangs, or still runs the job. Like the symptoms, it is noted by every node and is in no snapshot.
type loss struct {
	job   uint64 // zero for none
	tube  string
	cause string // timeout or release
	at    tube.Time
}

// noteLoss passes over a client that waits in a reserve, since that is busy with no job.
func (s *Session) noteLoss(job *tube.Job, cause string, now tube.Time) {
	if !s.Waiting() {
		s.lost = loss{job.ID, job.Tube, cause, now}
	}
}
