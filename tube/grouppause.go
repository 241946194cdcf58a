package tube

import (
	"cmp"
	"strings"

	"beanpole/heap"
)

// A group's pause goes by the names of the tube and the group, and keeps neither in existence.
// So it may come before the first job, and no change of policy ends it. It holds jobs back
// whenever the tube has GroupBy.

// A groupPauseImage is all that is stored of a group's pause.
type groupPauseImage struct {
	Tube, Group string
	Length      uint32 // in seconds
	Until       Time
}

type groupPause struct {
	groupPauseImage
	position, namePosition int
}

func (p *groupPause) Before(other *groupPause) bool {
	return cmp.Or(cmp.Compare(p.Until, other.Until), strings.Compare(p.Tube, other.Tube), strings.Compare(p.Group, other.Group)) < 0
}

func (p *groupPause) Position() *int { return &p.position }

// size includes the copy that a journal holds.
func (p *groupPause) size() int64 { return 400 + 3*int64(len(p.Tube)+len(p.Group)) }

// A listedPause is a groupPause as an item of its tube's heap, which is by name.
type listedPause groupPause

func (p *listedPause) Before(other *listedPause) bool { return p.Group < other.Group }
func (p *listedPause) Position() *int                 { return &p.namePosition }

type groupName struct{ tube, group string }

// groupPauses has the pauses of all tubes' groups.
type groupPauses struct {
	byName map[groupName]*groupPause
	byTube map[string]*heap.Heap[*listedPause] // none is empty
	byEnd  heap.Heap[*groupPause]
	bytes  int64
}

func (ps *groupPauses) find(tube, group string) *groupPause { return ps.byName[groupName{tube, group}] }

func (ps *groupPauses) add(m groupPauseImage) {
	if ps.byName == nil {
		ps.byName, ps.byTube = map[groupName]*groupPause{}, map[string]*heap.Heap[*listedPause]{}
	}
	if ps.byTube[m.Tube] == nil {
		ps.byTube[m.Tube] = new(heap.Heap[*listedPause])
	}
	p := &groupPause{groupPauseImage: m}
	ps.byName[groupName{m.Tube, m.Group}] = p
	ps.byTube[m.Tube].Set((*listedPause)(p))
	ps.byEnd.Set(p)
	ps.bytes += p.size()
}

func (ps *groupPauses) remove(p *groupPause) {
	delete(ps.byName, groupName{p.Tube, p.Group})
	listed := ps.byTube[p.Tube]
	if listed.Remove((*listedPause)(p)); listed.Len() == 0 {
		delete(ps.byTube, p.Tube)
	}
	ps.byEnd.Remove(p)
	ps.bytes -= p.size()
}

// alarm returns when the next pause ends.
func (ps *groupPauses) alarm() Time {
	if p, ok := ps.byEnd.Min(); ok {
		return p.Until
	}
	return Never
}

// images has the first to end first.
func (ps *groupPauses) images() (images []groupPauseImage) {
	for p := range heap.Sorted(&ps.byEnd) {
		images = append(images, p.groupPauseImage)
	}
	return images
}

// PauseGroup keeps a group's jobs from workers for some seconds; zero resumes it. Neither the
// group nor its tube need exist.
func (s *Scheduler) PauseGroup(tube, group string, length uint32) {
	s.lifecycle.setGroupPause(groupPauseImage{tube, group, length, s.now + seconds(length)})
	s.lifecycle.serve()
}

// IsGroupPaused reports whether a group has a pause, whether or not it exists.
func (s *Scheduler) IsGroupPaused(tube, group string) bool {
	return s.groups.pauses.find(tube, group) != nil
}

// GroupPauseCount returns how many groups are paused, in all tubes.
func (s *Scheduler) GroupPauseCount() int { return s.groups.pauses.byEnd.Len() }

func (s *Scheduler) hasGroupPauses(tube string) bool { return s.groups.pauses.byTube[tube] != nil }

// PauseGroup sets a group's pause; a length of zero ends it.
func (l *Loader) PauseGroup(tube, group string, length uint32, until Time) {
	if until <= l.s.now {
		length = 0
	}
	l.s.lifecycle.setGroupPause(groupPauseImage{tube, group, length, until})
}

func (lc *lifecycle) setGroupPause(m groupPauseImage) {
	pauses := &lc.groups.pauses
	if old := pauses.find(m.Tube, m.Group); old != nil {
		pauses.remove(old)
	}
	if m.Length > 0 {
		pauses.add(m)
	}
	if lc.journal != nil {
		lc.journal.PauseGroup(m.Tube, m.Group, m.Length, m.Until)
	}
	if t := lc.tubes.byName[m.Tube]; t != nil && t.groups != nil {
		if g := t.groups.byName[m.Group]; g != nil {
			g.paused = m.Length > 0
			lc.groups.refresh(t, g)
			lc.watchers.maybeServe(t)
		}
	}
}

// endGroupPause ends the pause whose alarm is due.
func (lc *lifecycle) endGroupPause() {
	p, _ := lc.groups.pauses.byEnd.Min()
	lc.setGroupPause(groupPauseImage{p.Tube, p.Group, 0, lc.now})
}
