package journal

import "beanpole/tube"

// storable returns a job with the Waited that its next record is to have. The result
// is valid until the next call.
//
// A reservation cannot be refused, and a reload can make any job expire when the disk
// is already full. So a wait that would add to the live data is left out unless there
// is room to grow. After a restart, such a job expires late, never early.
func (j *Journal) storable(job *tube.Job) *tube.Job {
	// A buried job's time is stored without the skew, so its wait makes up for that.
	if j.skew != 0 && job.State == tube.Buried && j.expires(job) {
		job = j.withWait(job, job.Waited-j.skew)
	}
	stored := job.Receipt.Size
	if job.Waited > 0 && stored > 0 && j.nextCopySize(job) > stored && (j.reclaiming || !j.hasRoomToGrow()) {
		return j.withWait(job, 0)
	}
	return job
}

func (j *Journal) expires(job *tube.Job) bool {
	_, expires := j.scheduler.ExpiresIn(job)
	return expires
}

func (j *Journal) withWait(job *tube.Job, waited tube.Time) *tube.Job {
	j.altered = *job
	j.altered.Waited = waited
	return &j.altered
}
