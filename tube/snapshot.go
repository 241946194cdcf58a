package tube

import (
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
// included. Its tubes and jobs are copied a step at a time while the scheduler
// keeps running. One that is about to change is copied before the change.
type Snapshot struct {
	s      *Scheduler
	image  *image
	bodyOf bodyFunc

	tubes    *tubeCopier
	oneImage bool // a node below level 3 reads no other

	cursor ref                        // places above it have been copied, or hold new jobs
	copied map[uint64]bool            // the ids of jobs that are copied ahead of their steps
	groups map[*keyedGroup]groupState // as they were, of the groups that have changed
	// parts hold the jobs that are copied and not yet written, about a step's worth each.
	parts []part
	bytes int64  // the sum of their sizes
	spare []byte // the packed bytes of the last part that was written

	outdated map[uint64]bool // the jobs that have changed; nil unless this is a Draft's
	// listed has the ids that are left to copy, rising, in a snapshot that ends a Draft. Its cursor is zero.
	listed []uint64
}

type part struct {
	jobsImage
	size int // as a step counts it
}

// Snapshot begins a snapshot. Its Write must end before the next begins. bodyOf returns
// false for a body that is not in memory. Any other must stay as it is until the next call,
// or for good if it is larger than MaxCopiedBody.
func (s *Scheduler) Snapshot(bodyOf bodyFunc) *Snapshot {
	n := s.beginSnapshot(s.image(), bodyOf)
	n.tubes, n.oneImage = s.tubes.beginCopies(), s.legacy.level != 0
	return n
}

func (s *Scheduler) beginSnapshot(m *image, bodyOf bodyFunc) *Snapshot {
	s.store.snapshot = &Snapshot{
		s: s, image: m, cursor: s.jobs.last, bodyOf: bodyOf,
		copied: map[uint64]bool{}, groups: map[*keyedGroup]groupState{},
	}
	return s.store.snapshot
}

// Write streams the snapshot for Restore. It may be called on any goroutine,
// since it touches the scheduler only in the steps that it passes to run. The
// caller's run must execute the step while no other call of the scheduler is in
// progress, and return once it has.
func (n *Snapshot) Write(w io.Writer, run func(step func()) error) error {
	defer func() { _ = run(func() { n.s.store.snapshot, n.s.tubes.copier = nil, nil }) }()
	out := gob.NewEncoder(w)
	if err := n.writeImage(out, run); err != nil {
		return err
	}
	return n.eachPart(run, func(next *jobsImage) error { return out.Encode(next) })
}

func (n *Snapshot) eachPart(run func(step func()) error, write func(*jobsImage) error) error {
	for next := (jobsImage{}); !next.Last; {
		if err := run(func() { n.spare = next.Packed[:0]; next = n.step() }); err != nil {
			return err
		}
		if err := write(&next); err != nil {
			return err
		}
	}
	return nil
}

func (n *Snapshot) step() (next jobsImage) {
	budget := snapshotStep
	for ; budget > 0 && len(n.listed) > 0; n.listed = n.listed[:len(n.listed)-1] {
		r := n.s.jobs.find(n.listed[len(n.listed)-1])
		if budget -= jobCost; r != 0 && n.isWanted(n.s.jobs.at(r)) {
			budget -= n.copy(r)
		}
	}
	for ; budget > 0 && n.cursor > 0; n.cursor-- {
		j := n.s.jobs.at(n.cursor)
		if budget -= jobCost; n.isWanted(j) {
			budget -= n.copy(n.cursor)
		}
		delete(n.copied, j.id)
	}
	// The jobs that were copied because they changed may fill many more parts.
	if len(n.parts) > 0 {
		n.bytes -= int64(n.parts[0].size)
		next, n.parts[0], n.parts = n.parts[0].jobsImage, part{}, n.parts[1:]
	}
	next.Last = n.cursor == 0 && len(n.listed) == 0 && len(n.parts) == 0
	return next
}

// memory estimates the bytes of the snapshot's copies. It is zero for nil.
func (n *Snapshot) memory() int64 {
	const perCopied = 32
	if n == nil {
		return 0
	}
	return n.bytes + n.tubes.memory() + int64(len(n.copied)+len(n.groups)+len(n.outdated))*perCopied
}

// copyForSnapshot must be called before any change to a job, so that a running
// snapshot gets the job as it was.
func (js *jobStore) copyForSnapshot(r ref) {
	if js.snapshot != nil {
		js.snapshot.maybeCopy(r)
	}
}

// A groupState is what does not follow from a group's jobs. Each of them carries it.
type groupState struct {
	tube      *tube
	turn      uint64
	overdraft int
}

// keepGroup must be called before a group's groupState changes. It allows for nil.
func (n *Snapshot) keepGroup(t *tube, g *keyedGroup) {
	if n == nil || g.turn == 0 { // a new group has no job that the snapshot wants
		return
	}
	if _, kept := n.groups[g]; !kept {
		n.groups[g] = groupState{t, g.turn, g.overdraft}
	}
}

func (n *Snapshot) maybeCopy(r ref) {
	j := n.s.jobs.at(r)
	if n.outdated != nil && j.id < n.image.NextID {
		n.outdated[j.id] = true
	}
	if _, listed := slices.BinarySearch(n.listed, j.id); (listed || r <= n.cursor) && n.isWanted(j) {
		n.copied[j.id] = true
		n.copy(r)
	}
}

func (n *Snapshot) isWanted(j *job) bool {
	return j.id < n.image.NextID && !n.copied[j.id]
}

// copy returns the size of the body that it has taken.
func (n *Snapshot) copy(r ref) int {
	if len(n.parts) == 0 || n.parts[len(n.parts)-1].size >= snapshotStep {
		n.parts, n.spare = append(n.parts, part{jobsImage: jobsImage{Packed: n.spare}}), nil
	}
	last, job := &n.parts[len(n.parts)-1], n.s.store.jobImage(r, n.bodyOf)
	if was, changed := n.groups[n.s.jobs.groupOf(r)]; changed {
		job.Turn, job.Overdraft = was.turn, was.overdraft
	}
	last.size += jobCost + len(job.Body)
	n.bytes += int64(jobCost + len(job.Body))
	if len(job.Body) > MaxCopiedBody {
		last.Jobs = append(last.Jobs, job)
	} else {
		last.Packed = job.appendPacked(last.Packed)
	}
	return len(job.Body)
}

// removed is called after the table has removed a job, and perhaps moved another
// into its place.
func (n *Snapshot) removed(place, movedFrom ref) {
	if movedFrom > n.cursor && place <= n.cursor {
		n.copied[n.s.jobs.at(place).id] = true
	}
	n.cursor = min(n.cursor, n.s.jobs.last)
}
