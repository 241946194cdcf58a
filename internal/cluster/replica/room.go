package replica

// jobOverhead is what a job may take in a snapshot beyond its share of memory,
// since each job there carries the name of its tube.
const jobOverhead = 200

// stateSize returns the most that a snapshot would take now. A disk has room for two. Bodies in
// files are there only once, so they count as half, and an eighth more for what their files waste.
func (m machine) stateSize() int64 {
	r, queue := m.r, m.r.engine.Queue()
	jobs, bodies := queue.Stats().Jobs, r.engine.Bodies().Memory()
	if l := m.keeper.current(); l != nil {
		bodies = l.total * 9 / 16
	}
	return queue.Memory() + bodies + 2*queue.Overhead() + jobOverhead*int64(jobs.Total()) + int64(len(r.shared.rules.encoded))
}

// HasRoomForJob reports whether every member's disk can take a job with a body of
// this size. A retry replaces a job that its worker will delete next.
func (r *Replica) HasRoomForJob(size int, retry bool) bool {
	// The other nodes may have as much on its way to the log as this one.
	underWay := r.outbox.memory() * int64(len(r.status.Levels))
	return r.status.Room.Admits(r.size.Load()+underWay, int64(size+jobOverhead), retry)
}
