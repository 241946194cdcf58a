package history

import (
	"cmp"
	"hash/maphash"
	"slices"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// Readers go a step at a time, and the history may change between their steps.

// MaxEvents is how many of a job's latest events a Timeline has.
const MaxEvents = 1000

// A Timeline gathers the events of one job.
type Timeline struct {
	history *History
	id      uint64
	limit   int
	now     tube.Time

	lanesBegun int
	next       address
	inLane     int // events found in the present lane
	events     []Event
}

// Timeline begins to gather the latest events of a job, at most limit of them.
func (h *History) Timeline(id uint64, limit int, now tube.Time) *Timeline {
	return &Timeline{history: h, id: id, limit: limit, now: now}
}

// Step looks at no more than budget records, and reports whether it has seen all.
func (t *Timeline) Step(budget int) (ended bool) {
	h := t.history
	for ; budget > 0; budget-- {
		data := h.from(t.next)
		if data == nil || t.inLane == t.limit {
			if t.merge(); t.lanesBegun == laneCount {
				return true
			}
			if t.next, t.inLane = 0, 0; h.lanes[t.lanesBegun].index != nil {
				t.next = *h.lanes[t.lanesBegun].bucket(t.id)
			}
			t.lanesBegun++
			continue
		}
		links, id := readLinks(data)
		if id == t.id {
			var e Event
			if e.read(data, t.next); h.isKept(&e, t.now) {
				t.events, t.inLane = append(t.events, e), t.inLane+1
			}
		}
		t.next = links.inBucket
	}
	return false
}

// merge sorts a lane's events in among the others, and drops second copies.
func (t *Timeline) merge() {
	if t.inLane > 0 {
		slices.SortFunc(t.events, func(a, b Event) int { return cmp.Compare(a.sequence, b.sequence) })
		t.events = slices.CompactFunc(t.events, func(a, b Event) bool { return a.sequence == b.sequence })
		t.events = t.events[max(0, len(t.events)-t.limit):]
	}
}

// Len returns the number of events so far.
func (t *Timeline) Len() int { return len(t.events) }

// Events returns the events, oldest first, once Step has seen all.
func (t *Timeline) Events() []Event {
	// A client that leaves with many jobs is forgotten before the last of them go back.
	for i := 1; i < len(t.events); i++ {
		if e, earlier := &t.events[i], &t.events[i-1]; e.Held && e.Client.Name == "" && earlier.Kind == tube.EventReserve {
			e.Client = earlier.Client
		}
	}
	return t.events
}

func (h *History) isKept(e *Event, now tube.Time) bool {
	owner := e.Job.Tube
	if e.arrival {
		owner = e.To
	}
	keep := h.keep(h.tubes[owner]) // the event's page lists it
	return keep > 0 && e.At+keep > now
}

// Outcomes goes through the events of a tube that end an attempt, or a job's time in the
// tube, newest first.
type Outcomes struct {
	history *History
	now     tube.Time
	next    address
	event   Event
}

// Outcomes begins after the event that a cursor is for, or for a zero one at the newest.
// It returns nil for a cursor that this history has not given out for the tube.
func (h *History) Outcomes(name string, after tube.Cursor, now tube.Time) *Outcomes {
	o := &Outcomes{history: h, now: now}
	switch next := address(after.Minor); {
	case after == h.cursor(name, next):
		o.next = next
	case after != tube.Cursor{}:
		return nil
	case h.tubes[name] != nil:
		o.next = h.tubes[name].lastOutcome
	}
	return o
}

// Next returns an event that is valid until the next call, or nil at the end.
func (o *Outcomes) Next() *Event {
	data := o.history.from(o.next)
	if data == nil {
		return nil
	}
	if o.event.read(data, o.next); !o.history.isKept(&o.event, o.now) {
		return nil
	}
	o.next = o.event.previousOutcome
	return &o.event
}

// Cursor returns the place after the event that Next has returned.
func (o *Outcomes) Cursor() tube.Cursor { return o.history.cursor(o.event.Job.Tube, o.next) }

// cursor adds a check to an address. Without it, a client could have any bytes read as a
// record, and so see other tubes' bodies.
func (h *History) cursor(name string, next address) tube.Cursor {
	type place struct {
		tube string
		next address
	}
	return tube.Cursor{Major: maphash.Comparable(h.seed, place{name, next})>>1 | 1, Minor: uint64(next)}
}

// Body returns the body of the job that an event has ended, or false if that is not kept.
// It is valid until the history next changes.
func (h *History) Body(e *Event) (body []byte, ok bool) {
	record := h.from(e.at)
	if !e.HasBody || record == nil {
		return nil, false
	}
	size, first := int(e.Job.Size), record[e.body-e.at:]
	if size <= len(first) {
		return first[:size:size], true
	}
	for body = make([]byte, 0, size); len(body) < size; {
		part := h.from(e.body + address(len(body)))
		body = append(body, part[:min(len(part), size-len(body))]...)
	}
	return body, true
}

// AppendClass appends the PHP class of an outcome's job. One over MaxClass may be cut short.
func (h *History) AppendClass(dst []byte, e *Event) []byte {
	if body, ok := h.Body(e); ok {
		dst, _ = payload.AppendClass(dst, body)
	}
	return append(dst, e.class...)
}
