package tube

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"beanpole/internal/storage/codec"
)

// A Draft is a copy of the jobs that is written while the scheduler runs on, ahead of a
// snapshot. It notes which jobs change meanwhile, so that the snapshot need only have those.
//
// It is written as parts, each of eight bytes for its length and then packed jobs.
type Draft struct{ jobs *Snapshot }

// Draft begins a draft, which Snapshot or Discard must end before any other snapshot begins.
// bodyOf is that of Scheduler.Snapshot.
func (s *Scheduler) Draft(bodyOf bodyFunc) *Draft {
	n := s.beginSnapshot(&image{NextID: s.store.nextID}, bodyOf)
	n.outdated = map[uint64]bool{}
	return &Draft{n}
}

// Write streams the draft for RestoreWithDraft. It uses run as Snapshot.Write does.
func (d *Draft) Write(w io.Writer, run func(step func()) error) error {
	return d.jobs.eachPart(run, func(next *jobsImage) error {
		for i := range next.Jobs {
			next.Packed = next.Jobs[i].appendPacked(next.Packed)
		}
		if err := binary.Write(w, binary.LittleEndian, uint64(len(next.Packed))); err != nil {
			return err
		}
		_, err := w.Write(next.Packed)
		return err
	})
}

// Discard ends a draft, if it has not ended yet.
func (d *Draft) Discard() {
	if js := d.jobs.s.store; js.snapshot == d.jobs {
		js.snapshot = nil
	}
}

// Snapshot ends a draft that has been written, and begins a snapshot of all that it lacks.
func (d *Draft) Snapshot() *Snapshot {
	s, old := d.jobs.s, d.jobs
	n := s.Snapshot(old.bodyOf)
	n.image.Outdated = slices.Sorted(maps.Keys(old.outdated))
	n.cursor, n.listed = 0, slices.Clone(n.image.Outdated)
	for id := old.image.NextID; id < s.store.nextID; id++ {
		n.listed = append(n.listed, id)
	}
	for g, was := range old.groups {
		if g.size > 0 {
			n.image.ChangedGroups = append(n.image.ChangedGroups, groupImage{was.tube.name, g.name, g.turn, g.overdraft})
		}
	}
	return n
}

// A groupImage is the state of a group that has jobs.
type groupImage struct {
	Tube, Name string
	Turn       uint64
	Overdraft  int
}

// restoreChanged comes after the jobs, of which a draft's have the earlier states of their groups.
func (gi *groupIndex) restoreChanged(groups []groupImage) (ok bool) {
	for _, m := range groups {
		t := gi.tubes.byName[m.Tube]
		if t == nil || t.groups == nil || t.groups.byName[m.Name] == nil {
			return false
		}
		g := t.groups.byName[m.Name]
		g.turn, g.overdraft = m.Turn, m.Overdraft
		gi.refresh(t, g)
	}
	return true
}

// restoreDraft passes over the outdated jobs. It uses two processors: one reads the jobs and
// stores their bodies, while the other builds the queues.
func (lc *lifecycle) restoreDraft(r io.Reader, outdated []uint64) error {
	const parts = 4
	in := &draftReader{from: r, bodies: lc.bodies, outdated: make(map[uint64]bool, len(outdated))}
	for _, id := range outdated {
		in.outdated[id] = true
	}
	full, empty := make(chan []jobImage, parts), make(chan []jobImage, parts)
	for range parts {
		empty <- nil
	}
	var err error
	go func() {
		defer close(full)
		for err == nil {
			var jobs []jobImage
			jobs, err = in.next(<-empty)
			full <- jobs
		}
	}()
	ok := true
	for jobs := range full {
		for i := range jobs {
			ok = ok && lc.restoreJob(&jobs[i])
		}
		empty <- jobs[:0]
	}
	switch {
	case !errors.Is(err, io.EOF): // the counts of the jobs tell whether the end came too early
		return err
	case !ok:
		return errSnapshot
	}
	return nil
}

type draftReader struct {
	from     io.Reader
	bodies   BodyStore
	outdated map[uint64]bool
	packed   []byte
}

// next appends the jobs of one part. Their bodies go to the store, and count as absent.
func (d *draftReader) next(jobs []jobImage) ([]jobImage, error) {
	const maxPart = 1 << 32 // a body is under 2 GiB
	var length uint64
	if err := binary.Read(d.from, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if length > maxPart {
		return nil, errSnapshot
	}
	d.packed = slices.Grow(d.packed[:0], int(length))[:length]
	if _, err := io.ReadFull(d.from, d.packed); err != nil {
		return nil, err
	}
	var m jobImage
	for in := codec.NewReader(d.packed); in.Len() > 0; {
		if m.unpack(&in); in.Failed() {
			return nil, errSnapshot
		}
		if d.outdated[m.ID] {
			continue
		}
		if !m.Absent {
			d.bodies.Add(m.ID, m.Body, distant)
			m.Absent, m.Size, m.Body = true, uint32(len(m.Body)), nil
		}
		jobs = append(jobs, m)
	}
	return jobs, nil
}
