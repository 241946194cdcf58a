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

func (p *plan) addRoute(l lane, route string, oldest tube.Time) {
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
		case seg.isNewer:
			err = d.remove(seg)
		case seg.rules == nil:
			err = d.makePlan(seg)
		case !isKept(seg.newest, seg.longest, now):
			err = d.remove(seg)
		default:
			keeps := routes{rules: seg.rules}
			err = d.rewrite(seg, func(r record) bool { return isKept(r.at(), keeps.of(r).in(seg.lane), now) })
		}
		if err != nil {
			seg.plan = plan{due: now + retryDelay}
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
	switch {
	case errors.Is(err, errDamaged):
		return d.rebuild(seg)
	case errors.Is(d.faults.note(err), fs.ErrNotExist):
		return d.remove(seg)
	case err != nil:
		return err
	}
	seg.plan = newPlan(d.rules.Load())
	for route, oldest := range t.routes {
		seg.addRoute(seg.lane, route, *oldest)
	}
	if seg != d.active[seg.lane] {
		_ = d.seal(seg) // it can be read and trimmed without that
	}
	return nil
}

// readRecords visits all intact records of a segment, and reports whether there was no damage.
// It visits none if the file cannot be read.
func readRecords(dir wal.Dir, seg *segment, visit func(record) error) (isWhole bool, err error) {
	var t tables
	data := make([]byte, seg.dataEnd)
	isWhole = true
	err = withFile(dir.Open, seg.name, func(f wal.File) (err error) {
		if t, err = seg.readTables(f, false); errors.Is(err, errDamaged) {
			t.spans, isWhole, err = []span{{start: int64(len(header)), end: seg.dataEnd}}, false, nil
		}
		return errors.Join(err, readAt(f, data, 0))
	})
	if err != nil {
		return false, err
	}
	var run []byte
	for _, sp := range t.spans {
		for block := range blocks(data[sp.start:sp.end]) {
			run, sp.start = appendRun(run[:0], block), sp.start+int64(len(block))
			for r := range records(run) {
				if err := visit(r); err != nil {
					return false, err
				}
			}
		}
		isWhole = isWhole && sp.start == sp.end
	}
	return isWhole, nil
}

// rewrite appends the records that are to stay to their lane, and then removes their segment.
// Where there is no room for them, they give way.
func (d *files) rewrite(seg *segment, stays func(record) bool) error {
	d.unlist(seg)
	var pending []byte
	isWhole, err := readRecords(d.dir, seg, func(r record) (err error) {
		if stays(r) {
			pending = append(pending, r...)
		}
		if len(pending) >= d.writeSize() {
			pending, err = pending[:0], d.append(seg.lane, pending)
		}
		return err
	})
	if err == nil && len(pending) > 0 {
		err = d.append(seg.lane, pending)
	}
	d.list(seg)
	d.blocks = nil
	switch {
	case errors.Is(err, wal.ErrNoSpace):
		d.evictions++
	case err != nil:
		return d.faults.note(err)
	case !isWhole:
		_ = d.faults.note(damaged(seg.name))
	}
	if err := d.syncer.sync(); err != nil {
		return err
	}
	return d.remove(seg)
}
