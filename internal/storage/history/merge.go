package history

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"beanpole/tube"
	"beanpole/wal"
)

// A selection says which records are read. A zero field takes all, except for the lanes.
type selection struct {
	lanes    uint8 // a bit for each
	before   uint64
	since    tube.Time
	finished bool

	// At most one of these is set.
	id, from uint64
	story    []byte
}

func (s *selection) overlaps(x extent) bool {
	return x.newest >= s.since && (s.before == 0 || x.first < s.before)
}

// key returns what to look for in an index, or false if all spans are wanted.
func (s *selection) key() (uint64, bool) {
	switch {
	case s.id != 0:
		return idKey(s.id), true
	case s.from != 0:
		return linkKey(s.from), true
	default:
		return storyKey(s.story), len(s.story) > 0
	}
}

func (s *selection) takes(r record) bool {
	switch {
	case s.before != 0 && r.sequence() >= s.before, r.at() < s.since, s.finished && !r.has(endsFlag):
		return false
	case s.from != 0 || len(s.story) > 0:
		f, _ := r.findings()
		return s.from != 0 && f.from == s.from || s.from == 0 && string(f.story) == string(s.story)
	default:
		return s.id == 0 || r.id() == s.id
	}
}

// A view is a copy of what is known of some segments, for use without the lock.
type view struct {
	files    *files // of which it uses only what is safe for that
	segments []segment
	removals uint64
}

func (d *files) view(want selection) view {
	v := view{files: d, removals: d.removals.Load()}
	for _, seg := range d.segments {
		if !seg.isNewer && want.lanes&(1<<seg.lane) != 0 && want.overlaps(seg.extent) &&
			(want.id == 0 || seg.minID <= want.id && want.id <= seg.maxID) {
			c := *seg
			c.spans, c.routes = slices.Clone(seg.spans), nil
			v.segments = append(v.segments, c)
		}
	}
	return v
}

// errStale tells that a segment has gone since the view was taken. Its records may be in another.
var errStale = errors.New("the view is stale")

// A merge goes through the events of a view, newest first. It reads a segment's tables, or a
// span, only when the next event may be in it, so it holds few spans at a time.
type merge struct {
	view
	want    selection
	sources []*source // the one with the highest sequence number is last
	spent   []*source // the present event may lie in these
	spare   []*source
	blocks  []byte

	// The present event: its latest revision, and the body from any copy.
	record  record
	body    []byte
	hasBody bool
	err     error
}

// A source is a segment, a span of it, or that span's records once it has been read.
type source struct {
	upTo    uint64 // no sequence number in it is higher
	segment *segment
	span    *span
	records []record // in ascending order
	data    []byte
}

func newMerge(v view, want selection) *merge {
	m := &merge{view: v, want: want}
	for i := range v.segments {
		m.sources = append(m.sources, &source{upTo: v.segments[i].last, segment: &v.segments[i]})
	}
	slices.SortFunc(m.sources, func(a, b *source) int { return cmp.Compare(a.upTo, b.upTo) })
	return m
}

func (m *merge) push(s *source) {
	i := len(m.sources)
	for m.sources = append(m.sources, s); i > 0 && m.sources[i-1].upTo > s.upTo; i-- {
		m.sources[i-1], m.sources[i] = s, m.sources[i-1]
	}
}

// next moves to the next event. It returns false at the end, or with an error in m.err.
func (m *merge) next(ctx context.Context) bool {
	m.spare, m.spent = append(m.spare, m.spent...), m.spent[:0]
	m.record, m.body, m.hasBody = nil, nil, false
	for len(m.sources) > 0 {
		s := m.sources[len(m.sources)-1]
		if m.record != nil && s.upTo != m.record.sequence() {
			break
		}
		m.sources = m.sources[:len(m.sources)-1]
		if n := len(s.records); n > 0 {
			m.combine(s.records[n-1])
			s.records = s.records[:n-1]
		} else if m.err = cmp.Or(ctx.Err(), m.read(s)); m.err != nil {
			return false
		}
		if n := len(s.records); n > 0 {
			s.upTo = s.records[n-1].sequence()
			m.push(s)
		} else if s.data != nil {
			m.spent = append(m.spent, s)
		}
	}
	return m.record != nil
}

func (m *merge) combine(r record) {
	// Of two copies with one revision, the one with a short-lived body lacks the reason.
	if m.record == nil || r[revisionAt] > m.record[revisionAt] || r[revisionAt] == m.record[revisionAt] && !r.has(bodyFlag) {
		m.record = r
	}
	if r.has(bodyFlag) {
		_, m.body = r.findings()
		m.hasBody = true
	}
}

// read counts damage, and passes over it.
func (m *merge) read(s *source) error {
	err := withFile(m.files.dir.Open, s.segment.name, func(f wal.File) error {
		if s.span == nil {
			return m.readSegment(f, s.segment)
		}
		return m.readSpan(f, s)
	})
	isMissing := errors.Is(err, fs.ErrNotExist)
	if isMissing && m.files.removals.Load() != m.removals {
		return errStale
	}
	if _ = m.files.faults.note(err); isMissing || errors.Is(err, errDamaged) {
		return nil
	}
	return err
}

func (m *merge) readSegment(f wal.File, seg *segment) (err error) {
	var numbers []int
	key, hasKey := m.want.key()
	if hasKey {
		if numbers, err = seg.spansWith(f, key); err != nil || len(numbers) == 0 {
			return err
		}
	}
	t, err := seg.readTables(f, false)
	for i := range t.spans {
		if sp := &t.spans[i]; m.want.overlaps(sp.extent) && (!hasKey || slices.Contains(numbers, i)) {
			m.push(&source{upTo: sp.last, segment: seg, span: sp})
		}
	}
	return err
}

func (m *merge) readSpan(f wal.File, s *source) error {
	if n := len(m.spare) - 1; n >= 0 {
		s.data, s.records, m.spare = m.spare[n].data, m.spare[n].records, m.spare[:n]
	}
	size := int(s.span.end - s.span.start)
	m.blocks = slices.Grow(m.blocks[:0], size)[:size]
	if err := readAt(f, m.blocks, s.span.start); err != nil {
		return err
	}
	var isWhole bool
	s.data, isWhole = appendRuns(s.data[:0], m.blocks)
	isSorted := true
	for r := range records(s.data) {
		if m.want.takes(r) {
			isSorted = isSorted && (len(s.records) == 0 || s.records[len(s.records)-1].sequence() <= r.sequence())
			s.records = append(s.records, r)
		}
	}
	if !isSorted {
		slices.SortFunc(s.records, func(a, b record) int { return cmp.Compare(a.sequence(), b.sequence()) })
	}
	if len(s.records) == 0 { // no event lies in it, so the next span can have its memory
		m.spare = append(m.spare, &source{data: s.data, records: s.records})
		s.data = nil
	}
	if !isWhole {
		return damaged(s.segment.name)
	}
	return nil
}
