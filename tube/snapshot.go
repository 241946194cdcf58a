package tube

import (
	"bytes"
	"encoding/gob"
	"io"
	"slices"
)

// snapshotStep is how many bytes a snapshot copies in one step. A job counts as
// the size of its body plus jobCost.
const (
	snapshotStep = 512 << 10
	jobCost      = 256
)

// A Snapshot is a scheduler's whole state at one moment, clients and reservations
// included. Its jobs are copied a step at a time while the scheduler keeps
// running. A job that is about to change is copied before the change.
type Snapshot struct {
	s     *Scheduler
	image *image

	cursor ref             // places above it have been copied, or hold new jobs
	copied map[uint64]bool // the ids of jobs at or below the cursor that are copied already
	jobs   []jobImage      // copied and not yet written
	bytes  int64           // of those
}

// Snapshot begins a snapshot. Its Write must end before the next begins.
func (s *Scheduler) Snapshot() *Snapshot {
	s.snapshot = &Snapshot{s: s, image: s.image(), cursor: s.jobs.last, copied: map[uint64]bool{}}
	return s.snapshot
}

// Write streams the snapshot for Restore. It may be called on any goroutine,
// since it touches the scheduler only in the steps that it passes to run. The
// caller's run must execute the step while no other call of the scheduler is in
// progress, and return once it has.
func (n *Snapshot) Write(w io.Writer, run func(step func()) error) error {
	defer func() { _ = run(func() { n.s.snapshot = nil }) }()
	out := gob.NewEncoder(w)
	if err := out.Encode(n.image); err != nil {
		return err
	}
	for ended := false; !ended; {
		var part jobsImage
		if err := run(func() { part = n.step() }); err != nil {
			return err
		}
		if err := out.Encode(part); err != nil {
			return err
		}
		ended = part.Last
	}
	return nil
}

func (n *Snapshot) step() (part jobsImage) {
	for budget := snapshotStep; budget > 0 && n.cursor > 0; n.cursor-- {
		j := n.s.jobs.at(n.cursor)
		n.maybeCopy(n.cursor)
		delete(n.copied, j.id)
		budget -= jobCost + int(j.size)
	}
	// The jobs that were copied because they changed may be far more than one step,
	// so only a step's worth is handed out.
	count := 0
	for budget := snapshotStep; budget > 0 && count < len(n.jobs); count++ {
		budget -= jobCost + len(n.jobs[count].Body)
		n.bytes -= int64(jobCost + len(n.jobs[count].Body))
	}
	part.Jobs = slices.Clone(n.jobs[:count])
	clear(n.jobs[:count]) // or the array would keep their bodies alive
	n.jobs = n.jobs[count:]
	part.Last = n.cursor == 0 && len(n.jobs) == 0
	return part
}

// memory estimates the bytes of the snapshot's copies. It is zero for nil.
func (n *Snapshot) memory() int64 {
	const perTube, perCopied = 400, 32
	if n == nil {
		return 0
	}
	return n.bytes + int64(len(n.image.Tubes))*perTube + int64(len(n.copied))*perCopied
}

// copyForSnapshot must be called before any change to a job, so that a running
// snapshot gets the job as it was.
func (s *Scheduler) copyForSnapshot(r ref) {
	if s.snapshot != nil {
		s.snapshot.maybeCopy(r)
	}
}

func (n *Snapshot) maybeCopy(r ref) {
	if id := n.s.jobs.at(r).id; r <= n.cursor && id < n.image.NextID && !n.copied[id] {
		n.copied[id] = true
		job := n.s.jobImage(r)
		if len(job.Body) <= maxReused {
			job.Body = bytes.Clone(job.Body)
		}
		n.jobs = append(n.jobs, job)
		n.bytes += int64(jobCost + len(job.Body))
	}
}

// removed is called after the table has removed a job, and perhaps moved another
// into its place.
func (n *Snapshot) removed(place, movedFrom ref) {
	if movedFrom > n.cursor && place <= n.cursor {
		n.copied[n.s.jobs.at(place).id] = true
	}
	n.cursor = min(n.cursor, n.s.jobs.last)
}
