package replica

// jobOverhead is what a job may take in a snapshot beyond its share of memory,
// since each job there carries the name of its tube.
const jobOverhead = 200

// stateSize returns the most that a snapshot would take now.
func (r *Replica) stateSize() int64 {
	queue := r.engine.Queue()
	jobs := queue.Stats().Jobs
	return queue.Memory() + r.engine.Bodies().Memory() + 2*queue.Overhead() + jobOverhead*int64(jobs.Total()) + int64(len(r.shared.rules.encoded))
}

// HasRoomForJob reports whether every member's disk can take a job with a body of
// this size. A retry replaces a job that its worker will delete next.
func (r *Replica) HasRoomForJob(size int, retry bool) bool {
	// The other nodes may have as much on its way to the log as this one.
	underWay := r.outbox.memory() * int64(len(r.status.Levels))
	return r.status.Room.Admits(r.size.Load()+underWay, int64(size+jobOverhead), retry)
}
