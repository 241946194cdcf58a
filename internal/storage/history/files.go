package history

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"beanpole/tube"
	"beanpole/wal"
)

const (
	minSegmentSize, maxSegmentSize = 2 << 10, 32 << 20
	segmentsPerLimit               = 128
	maxRoutes                      = 4096 // in a segment, give or take a write
)

// files are the segments, and the room that they take.
type files struct {
	// These are safe for concurrent use.
	dir      wal.Dir
	faults   *faults
	rules    *atomic.Pointer[rules]
	syncer   syncer
	allowed  atomic.Int64
	removals atomic.Uint64

	inMemory                   bool
	limit, segmentSize, margin int64
	free                       func() (int64, error)

	segments   []*segment
	active     [laneCount]*segment
	blocks     []byte // of the last write
	lastNumber uint64
	used       int64
	evictions  uint64
	evictedTo  tube.Time // no later event has gone for want of room
}

func (d *files) open(o Options, faults *faults, rules *atomic.Pointer[rules]) {
	d.dir, d.faults, d.rules, d.limit, d.free, d.margin = o.Dir, faults, rules, o.Limit, o.Free, o.Margin
	if d.inMemory = o.Dir == nil; d.inMemory {
		d.dir = new(memoryDir)
	}
	d.segmentSize = min(max(o.Limit/segmentsPerLimit, minSegmentSize), maxSegmentSize)
	d.allowed.Store(o.Limit)
	d.syncer.open(d.dir, faults)
	names, err := d.dir.List()
	_ = faults.note(err)
	for _, name := range names {
		digits, suffix, _ := strings.Cut(name, ".")
		number, err := strconv.ParseUint(digits, 10, 63)
		if err != nil {
			continue
		}
		d.lastNumber = max(d.lastNumber, number)
		l := slices.Index(laneNames[:], suffix) // a newer format may have further lanes
		if seg := newSegment(name, lane(max(l, 0))); !d.loadNewer(seg, o.WrittenAt) && l >= 0 {
			d.load(seg)
		}
	}
	d.planNewer()
	d.makeRoom(0)
}

// load removes a file that it cannot read, since nothing in it could be erased, or removed in
// time. All errors have been counted.
func (d *files) load(seg *segment) {
	var sealed bool
	err := withFile(d.dir.Open, seg.name, func(f wal.File) (err error) {
		sealed, err = seg.readTrailer(f)
		return err
	})
	switch {
	case d.faults.note(err) == nil && sealed:
		d.list(seg)
	case err != nil || d.rebuild(seg) != nil:
		_ = d.remove(seg)
	}
}

// rebuild seals a file after its last intact block, or removes it if it has none.
func (d *files) rebuild(old *segment) error {
	data, err := readFile(d.dir, old.name)
	if err != nil {
		return d.faults.note(err)
	}
	seg := newSegment(old.name, old.lane)
	if rest, isOurs := bytes.CutPrefix(data, []byte(header)); isOurs {
		var run []byte
		for block := range blocks(rest) {
			run = appendRun(run[:0], block)
			seg.absorb(run, len(block), func(string, tube.Time) {})
		}
	}
	if seg.dataEnd < int64(len(data)) {
		_ = d.faults.note(damaged(old.name))
	}
	if len(seg.spans) == 0 {
		return d.remove(old)
	}
	d.unlist(old)
	d.list(seg)
	_ = d.seal(seg) // it can be read and trimmed without that
	return nil
}

func (d *files) list(seg *segment) {
	d.segments = append(d.segments, seg)
	d.used += seg.bytes
}

func (d *files) unlist(seg *segment) {
	if i := slices.Index(d.segments, seg); i >= 0 {
		d.segments = slices.Delete(d.segments, i, i+1)
		d.used -= seg.bytes
	}
	if d.active[seg.lane] == seg {
		d.active[seg.lane] = nil
	}
}

func (d *files) remove(seg *segment) error {
	d.removals.Add(1)
	err := d.removeFile(seg.name)
	if err == nil {
		d.unlist(seg)
	}
	return err
}

func (d *files) removeFile(name string) error {
	err := d.dir.Remove(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	d.syncer.mark(name)
	return d.faults.note(err)
}

func (d *files) writeAt(open func(string) (wal.File, error), name string, data []byte, offset int64, isEnd bool) error {
	defer d.syncer.mark(name)
	return d.faults.note(withFile(open, name, func(f wal.File) error {
		if _, err := f.WriteAt(data, offset); err != nil {
			return errors.Join(err, f.Truncate(offset))
		}
		if isEnd {
			return f.Truncate(offset + int64(len(data)))
		}
		return nil
	}))
}

// writeSize is how many bytes are worth an append.
func (d *files) writeSize() int { return int(min(batchSize, d.segmentSize/4)) }

// append writes all the records or none.
func (d *files) append(l lane, data []byte) error {
	var runs [][]byte
	for d.blocks = d.blocks[:0]; len(data) > 0; {
		var run []byte
		run, data = cutRun(data)
		runs, d.blocks = append(runs, run), appendBlock(d.blocks, run)
	}
	if !d.makeRoom(int64(len(d.blocks))) {
		return wal.ErrNoSpace
	}
	seg := d.active[l]
	if seg == nil {
		d.lastNumber++
		seg = newSegment(fmt.Sprintf("%010d.%s", d.lastNumber, laneNames[l]), l)
		seg.plan = newPlan(d.rules.Load())
		if err := d.writeAt(d.dir.Create, seg.name, []byte(header), 0, false); err != nil {
			return errors.Join(err, d.remove(seg))
		}
		d.list(seg)
		d.active[l] = seg
	}
	if err := d.writeAt(d.dir.Open, seg.name, d.blocks, seg.dataEnd, false); err != nil {
		// The fault may be the file's own. The next trim seals it, or removes it.
		if d.active[l], seg.plan = nil, (plan{}); len(seg.spans) == 0 {
			return errors.Join(err, d.remove(seg))
		}
		return err
	}
	d.used -= seg.bytes
	start := seg.dataEnd
	for _, run := range runs {
		size := little.Uint32(d.blocks[seg.dataEnd-start:])
		seg.absorb(run, int(size), func(route string, at tube.Time) { seg.addRoute(seg.lane, route, at) })
	}
	d.used += seg.bytes
	if seg.bytes >= d.segmentSize || len(seg.routes) >= maxRoutes {
		if d.active[l] = nil; d.seal(seg) != nil {
			seg.plan = plan{}
		}
	}
	return nil
}

func (d *files) seal(seg *segment) error {
	if seg.sealed() {
		return nil
	}
	footer, sealed := seg.footer()
	if err := d.writeAt(d.dir.Open, seg.name, footer, seg.dataEnd, true); err != nil {
		return err
	}
	d.used += sealed.bytes - seg.bytes
	*seg = sealed
	return nil
}

// makeRoom evicts segments until some more bytes fit, and reports whether they do.
func (d *files) makeRoom(bytes int64) bool {
	// A segment that is being trimmed takes its room twice.
	room := min(d.limit, d.allowed.Load()) - 2*d.segmentSize
	if d.free != nil {
		if free, err := d.free(); d.faults.note(err) == nil {
			room = min(room, d.used+free-d.margin)
		}
	}
	if bytes > room {
		d.evictTo(room)
		return false
	}
	d.evictTo(room - bytes)
	return d.used+bytes <= room
}

// evictTo removes bodies before events, and those before failures. The first two keep a
// share, or a history that is full of old events would never have the latest job's body.
func (d *files) evictTo(bytes int64) {
	for d.used > max(0, bytes) {
		var sizes [laneCount]int64
		for _, seg := range d.segments {
			sizes[seg.lane] += seg.bytes
		}
		lanes := 1 << failureLane
		switch {
		case sizes[bodyLane] > d.used/8:
			lanes = 1 << bodyLane
		case sizes[stepLane]+sizes[outcomeLane] > d.used/4:
			lanes = 1<<stepLane | 1<<outcomeLane
		}
		var oldest *segment
		for _, seg := range d.segments {
			if lanes&(1<<seg.lane) != 0 && (oldest == nil || seg.last < oldest.last) {
				oldest = seg
			}
		}
		if d.remove(oldest) != nil {
			return
		}
		if d.evictions++; oldest.lane != bodyLane {
			d.evictedTo = max(d.evictedTo, oldest.newest)
		}
	}
}

func (d *files) memory() (bytes int64) {
	if bytes = int64(cap(d.blocks)); d.inMemory {
		bytes += d.used
	}
	for _, seg := range d.active {
		if seg != nil {
			bytes += 8 * int64(cap(seg.index))
		}
	}
	return bytes
}
