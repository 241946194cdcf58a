package history

import (
	"errors"
	"io/fs"
	"time"

	"beanpole/tube"
	"beanpole/wal"
)

// This file takes off the disk what is past its time. Readers hide that at once.

const (
	minLag, maxLag = tube.Time(time.Minute), tube.Time(time.Hour)
	retryDelay     = tube.Time(time.Minute)
	// maxKeep keeps sums of times from overflowing.
	maxKeep = tube.Time(100 * 365 * 24 * time.Hour)
)

// lag is how long after its time a record may stay, so that one pass removes many.
func lag(keep tube.Time) tube.Time { return min(max(keep/8, minLag), maxLag) }

// rules are compared by their address, to tell that they were replaced.
type rules struct{ retention func(tube string) Retention }

// of gives a job's move the longer times of the two tubes, so that each can tell of it.
func (r *rules) of(route string) Retention {
	from, to := splitRoute(route)
	keep := r.retention(from)
	if to != "" {
		other := r.retention(to)
		keep = Retention{max(keep.Events, other.Events), max(keep.Bodies, other.Bodies)}
	}
	return Retention{min(keep.Events, maxKeep), min(keep.Bodies, keep.Events, maxKeep)}
}

func (r Retention) in(l lane) tube.Time {
	if l == bodyLane {
		return r.Bodies
	}
	return r.Events
}

// isKept does not let a clock that was set back revive a tube that keeps nothing.
func isKept(at, keep, now tube.Time) bool { return keep > 0 && at+keep > now }

// routes remembers what is known of the routes that were met lately.
type routes struct {
	rules *rules
	wants func(tube string) bool // may be nil
	known map[string]*route
	last  *route
}

type route struct {
	Retention
	key, from, to string
	wanted        bool
}

func (c *routes) use(rules *rules) {
	if c.rules != rules {
		c.rules, c.known, c.last = rules, nil, nil
	}
}

func (c *routes) of(r record) *route {
	key := r.route()
	if c.last != nil && c.last.key == string(key) {
		return c.last
	}
	if c.last = c.known[string(key)]; c.last == nil {
		if c.known == nil || len(c.known) >= 4*maxRoutes {
			c.known = map[string]*route{}
		}
		t := &route{key: string(key)}
		t.from, t.to = splitRoute(t.key)
		t.Retention, t.wanted = c.rules.of(t.key), c.wants == nil || c.wants(t.from)
		c.known[t.key], c.last = t, t
	}
	return c.last
}

// A plan says when a segment is next trimmed. The zero value is due at once, to be made anew.
type plan struct {
	rules   *rules
	due     tube.Time
	longest tube.Time // that any of its records is kept
}

func newPlan(rules *rules) plan { return plan{rules: rules, due: tube.Never} }

func (p *plan) add(l lane, route string, oldest tube.Time) {
	if p.rules == nil {
		return
	}
	keep := p.rules.of(route).in(l)
	if p.due, p.longest = min(p.due, oldest+keep+lag(keep)), max(p.longest, keep); keep <= 0 {
		p.due = 0
	}
}

// replan discards the plans that were made under other rules.
func (d *files) replan() {
	rules := d.rules.Load()
	for _, seg := range d.segments {
		if seg.rules != nil && seg.rules != rules {
			seg.plan = plan{}
		}
	}
}

// trimOne takes the next step for a segment that is due, if there is one.
func (d *files) trimOne(now tube.Time) {
	d.replan()
	for _, seg := range d.segments {
		if seg.due > now {
			continue
		}
		var err error
		switch {
		case seg.rules == nil:
			err = d.makePlan(seg)
		case !isKept(seg.newest, seg.longest, now):
			err = d.remove(seg)
		default:
			keeps := routes{rules: seg.rules}
			err = d.rewrite(seg, func(r record) bool { return isKept(r.at(), keeps.of(r).in(seg.lane), now) })
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = d.remove(seg)
		}
		if err != nil {
			seg.due = now + retryDelay
		}
		return
	}
}

// makePlan also checks a segment's footer, and makes it anew if it is damaged or missing.
func (d *files) makePlan(seg *segment) error {
	var t tables
	err := withFile(d.dir.Open, seg.name, func(f wal.File) (err error) {
		if t, err = seg.readTables(f, true); err != nil || !seg.sealed() {
			return err
		}
		index := make([]byte, seg.indexEnd-seg.dataEnd)
		if err = readAt(f, index, seg.dataEnd); err == nil && checksum(index) != t.indexChecksum {
			err = damaged(seg.name)
		}
		return err
	})
	if errors.Is(err, errDamaged) {
		return d.rebuild(seg)
	}
	if d.faults.note(err) != nil {
		return err
	}
	seg.plan = newPlan(d.rules.Load())
	for route, oldest := range t.routes {
		seg.plan.add(seg.lane, route, *oldest)
	}
	if seg != d.active[seg.lane] {
		_ = d.seal(seg) // it can be read and trimmed without that
	}
	return nil
}

// readSpans returns each span's intact records, and whether there was no damage.
func readSpans(dir wal.Dir, seg *segment) (spans [][]byte, isWhole bool, err error) {
	isWhole = true
	err = withFile(dir.Open, seg.name, func(f wal.File) error {
		t, err := seg.readTables(f, false)
		if errors.Is(err, errDamaged) {
			t.spans, isWhole = []span{{start: int64(len(header)), end: seg.dataEnd}}, false
		} else if err != nil {
			return err
		}
		for _, sp := range t.spans {
			data := make([]byte, sp.end-sp.start)
			if err := readAt(f, data, sp.start); err != nil {
				return err
			}
			good := intact(data)
			spans, isWhole = append(spans, good), isWhole && len(good) == len(data)
		}
		return nil
	})
	return spans, isWhole, err
}

// rewrite appends the records that are to stay to their lane, and then removes their segment.
// Where there is no room for them, they give way.
func (d *files) rewrite(seg *segment, stays func(record) bool) error {
	spans, isWhole, err := readSpans(d.dir, seg)
	if err != nil {
		return d.faults.note(err)
	}
	if !isWhole {
		_ = d.faults.note(damaged(seg.name))
	}
	d.unlist(seg)
	err = d.appendSome(seg.lane, spans, stays)
	if d.list(seg); errors.Is(err, wal.ErrNoSpace) {
		d.evictions++
	} else if err != nil {
		return err
	}
	if err := d.syncer.sync(); err != nil {
		return err
	}
	return d.remove(seg)
}

func (d *files) appendSome(l lane, spans [][]byte, stays func(record) bool) error {
	var pending []byte
	for _, data := range spans {
		for r := range records(data) {
			if !stays(r) {
				continue
			}
			if pending = append(pending, r...); len(pending) >= d.writeSize() {
				if err := d.append(l, pending); err != nil {
					return err
				}
				pending = pending[:0]
			}
		}
	}
	if len(pending) == 0 {
		return nil
	}
	return d.append(l, pending)
}
