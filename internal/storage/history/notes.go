package history

import (
	"bytes"
	"context"
	"math"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// This file joins reports and links to their events.

// A note is a report or a link.
type note struct {
	outcome payload.Outcome
	reason  []byte
	from    uint64 // of a link
}

const (
	noteOverhead    = 96
	maxWaitingBytes = 4 << 20
)

func readNote(r record) note {
	rest := r[r.findingsStart():]
	if r.kind() == linkKind {
		return note{from: little.Uint64(rest)}
	}
	return note{outcome: payload.Outcome(rest[0]), reason: rest[1:]}
}

func (n note) replaces(earlier payload.Outcome) bool {
	return earlier != payload.Failed || n.outcome == payload.Failed
}

func (n note) apply(r record, f *findings) {
	switch {
	case n.from != 0:
		f.from = n.from
	case n.replaces(f.outcome):
		f.outcome, f.reason = n.outcome, n.reason
		r[flagsAt] |= bitIf(n.outcome == payload.Failed, failureFlag)
	}
}

// A subject is what a note shares with the event that it is for.
type subject struct {
	id         uint64
	isPut      bool
	name, node string
}

// subjectOf returns false for an event that takes no notes. A reserve stands for the event that
// will end its attempt, since the engine may add a delete late, once it has read the body.
func subjectOf(r record, text func([]byte) string) (subject, bool) {
	switch r.kind() {
	case tube.EventPut, linkKind:
		return subject{id: r.id(), isPut: true}, true
	case tube.EventReserve, tube.EventRelease, tube.EventBury, tube.EventDelete, reportKind:
		name, node := r.client()
		return subject{id: r.id(), name: text(name), node: text(node)}, true
	default:
		return subject{}, false
	}
}

// assignNotes returns the notes for each of a batch's records, by its number. It sees to
// those that are for an earlier batch, or for a later one.
func (w *writer) assignNotes(data []byte) map[int][]note {
	type place struct {
		number int
		kind   tube.EventKind
	}
	notes, last, names, i := map[int][]note{}, map[subject]place{}, texts{}, -1
	for r := range records(data) {
		i++
		about, takesNotes := subjectOf(r, names.of)
		if r.kind() < reportKind {
			if takesNotes {
				last[about] = place{i, r.kind()}
			}
			if n, ok := w.waiting[r.id()]; ok && r.kind() != tube.EventDuplicate {
				if w.stopWaiting(r.id()); isOutcome(r.kind()) {
					notes[i] = append(notes[i], n)
				}
			}
			continue
		}
		switch event, found := last[about]; {
		case r.has(heldFlag) || found && event.kind == tube.EventReserve:
			w.wait(r.id(), readNote(r))
		case found:
			notes[event.number] = append(notes[event.number], readNote(r))
		default:
			w.revise(about, readNote(r))
		}
	}
	return notes
}

// wait keeps a report until its attempt ends.
func (w *writer) wait(id uint64, n note) {
	if !n.replaces(w.waiting[id].outcome) {
		return
	}
	w.stopWaiting(id)
	for other := range w.waiting {
		if w.waitingBytes < maxWaitingBytes {
			break
		}
		w.stopWaiting(other)
		w.files.faults.dropped.Add(1)
	}
	n.reason = bytes.Clone(n.reason)
	w.waiting[id] = n
	w.waitingBytes += noteOverhead + len(n.reason)
}

func (w *writer) stopWaiting(id uint64) {
	if n, ok := w.waiting[id]; ok {
		w.waitingBytes -= noteOverhead + len(n.reason)
		delete(w.waiting, id)
	}
}

// revise adds a new revision of an event that has been written.
func (w *writer) revise(about subject, n note) {
	if w.erasing.has(about.id) {
		return
	}
	want := selection{lanes: allLanes &^ bitIf(n.outcome != payload.Failed, 1<<bodyLane), id: about.id}
	m, names := newMerge(w.files.view(want), want), texts{}
	for m.next(context.Background()) {
		if other, _ := subjectOf(m.record, names.of); other != about {
			continue
		}
		r := m.record
		if r.kind() == tube.EventReserve {
			w.wait(about.id, n)
			return
		}
		if r[revisionAt] == math.MaxUint8 {
			break
		}
		f, _ := r.findings()
		n.apply(r, &f)
		r[revisionAt]++
		// Only a failure's body lies with its event. Any other stays where it is.
		hasBody := r.has(failureFlag) && m.hasBody
		r[flagsAt] = r[flagsAt]&^bodyFlag | bitIf(hasBody, bodyFlag)
		w.add(r, &f, m.body)
		w.flush()
		return
	}
	w.files.faults.dropped.Add(1)
}
