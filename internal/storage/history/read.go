package history

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"beanpole/tube"
)

// A Query selects among the events that end an attempt or a job's time in a tube: releases,
// timeouts, disconnects, buries, dead letters, expiries, flushes and deletes.
type Query struct {
	// Tube, if set, says which tubes are wanted. Its answers are remembered during the scan.
	Tube func(name string) bool
	// Before, if not zero, is the Sequence of an event to go on after. It is only a bound, so
	// no value shows more than the query would without it.
	Before uint64
	// Since leaves out the events before a wall-clock time.
	Since tube.Time
	// Story, if set, takes only the events with that key, and finds them by the index.
	Story []byte

	Finished bool // only events that End their job
	Failures bool // only those with Failure, without reading any other
	Bodies   bool // read the bodies too
}

// Scan calls visit with each event, newest first, until it returns false. The event and its
// bytes are valid only during the call. No lock is held then, so visit may take its time.
func (s *Store) Scan(ctx context.Context, q Query, visit func(*Event) bool) error {
	want := selection{lanes: 1 << failureLane, before: q.Before, since: q.Since, finished: q.Finished, story: q.Story}
	if !q.Failures {
		want.lanes |= 1<<outcomeLane | bitIf(q.Bodies, 1<<bodyLane)
	}
	return s.read(ctx, want, q.Tube, q.Bodies, visit)
}

// read visits the events that are within their time, newest first.
func (s *Store) read(ctx context.Context, want selection, tubes func(string) bool, bodies bool, visit func(*Event) bool) error {
	known, names, e := routes{rules: s.rules.Load(), wants: tubes}, texts{}, new(Event)
	text, now := names.of, s.now()
	for {
		v, err := s.view(ctx, want)
		if err != nil {
			return err
		}
		m := newMerge(v, want)
		for m.next(ctx) {
			r := m.record
			want.before = r.sequence()
			route := known.of(r)
			if !route.wanted || !isKept(r.at(), route.Events, now) {
				continue
			}
			r.decode(e, text)
			e.Job.Tube, e.To = route.from, route.to
			if bodies && m.hasBody && (e.Failure || isKept(e.At, route.Bodies, now)) {
				e.HasBody, e.Body = true, m.body
			}
			if !visit(e) {
				return nil
			}
		}
		if !errors.Is(m.err, errStale) {
			return m.err
		}
	}
}

func (s *Store) view(ctx context.Context, want selection) (v view, err error) {
	err = s.locked(ctx, func() error {
		v = s.files.view(want)
		return nil
	})
	return v, err
}

// texts spares an allocation for each name that recurs.
type texts map[string]string

func (t texts) of(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	text, ok := t[string(data)]
	if !ok {
		if len(t) >= 4096 {
			clear(t)
		}
		text = string(data)
		t[text] = text
	}
	return text
}

const eventLanes = allLanes &^ (1 << bodyLane)

// Last returns a job's latest event with any body, or nil if there is none.
func (s *Store) Last(ctx context.Context, id uint64) (last *Event, err error) {
	if id == 0 {
		return nil, nil
	}
	err = s.read(ctx, selection{lanes: allLanes, id: id}, nil, true, func(e *Event) bool {
		last = new(e.Clone())
		return false
	})
	return last, err
}

// Timeline returns a job's latest events, oldest first and without bodies.
func (s *Store) Timeline(ctx context.Context, id uint64) (events []Event, err error) {
	if id == 0 {
		return nil, nil
	}
	err = s.read(ctx, selection{lanes: eventLanes, id: id}, nil, false, func(e *Event) bool {
		events = append(events, e.Clone())
		return len(events) < MaxEvents
	})
	slices.Reverse(events)
	// A client that leaves with many jobs is forgotten before the last of them go back.
	for i := 1; i < len(events); i++ {
		if e, earlier := &events[i], &events[i-1]; e.Held && e.Client.Name == "" && earlier.Kind == tube.EventReserve {
			e.Client = earlier.Client
		}
	}
	return events, err
}

// Story is like Timeline for all jobs, live or finished, that a job or a key leads to by shared
// keys and by links. Either of the two may be zero.
func (s *Store) Story(ctx context.Context, id uint64, key []byte) ([]Event, error) {
	t := story{store: s, hasJob: map[uint64]bool{0: true}, hasKey: map[string]bool{"": true}}
	t.addJob(id)
	err := t.addKey(ctx, key)
	for i := 0; i < len(t.jobs) && err == nil; i++ {
		err = t.follow(ctx, t.jobs[i])
	}
	return t.events, err
}

// A story gathers the jobs of one task.
type story struct {
	store  *Store
	jobs   []uint64 // at most MaxEvents
	hasJob map[uint64]bool
	hasKey map[string]bool
	events []Event
}

func (t *story) addJob(id uint64) (hasRoom bool) {
	if !t.hasJob[id] && len(t.jobs) < MaxEvents {
		t.hasJob[id], t.jobs = true, append(t.jobs, id)
	}
	return len(t.jobs) < MaxEvents
}

func (t *story) addJobs(ctx context.Context, want selection) error {
	return t.store.read(ctx, want, nil, false, func(e *Event) bool { return t.addJob(e.Job.ID) })
}

func (t *story) addKey(ctx context.Context, key []byte) error {
	if t.hasKey[string(key)] {
		return nil
	}
	t.hasKey[string(key)] = true
	return t.addJobs(ctx, selection{lanes: eventLanes, story: key})
}

// follow adds a job's events, and the jobs that they lead to.
func (t *story) follow(ctx context.Context, id uint64) error {
	events, err := t.store.Timeline(ctx, id)
	for i := 0; i < len(events) && err == nil; i++ {
		t.addJob(events[i].From)
		err = t.addKey(ctx, events[i].Story)
	}
	if err != nil {
		return err
	}
	t.events = append(t.events, events...)
	slices.SortFunc(t.events, func(a, b Event) int { return cmp.Compare(a.Sequence, b.Sequence) })
	t.events = t.events[max(0, len(t.events)-MaxEvents):]
	return t.addJobs(ctx, selection{lanes: 1 << stepLane, from: id})
}
