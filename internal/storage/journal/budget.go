package journal

import (
	"beanpole/heap"
	"beanpole/wal"
)

// The disk budget has one invariant: the log's reserve can pay for compacting
// everything that is live, and for the records of workers' commands meanwhile.
// Compaction wins the room of those records back. So workers can always empty the
// queue, and an empty queue always frees the disk.
//
// On a full disk, compaction copies one segment at a time and then removes it
// (reclaim.go). The reserve must therefore cover the largest such copy, and the
// amounts by which copies exceed the segments that they replace.

const (
	// blockSize is the unit in which file systems hand out space.
	blockSize = 4096
	// segmentOverhead is the most that a freshly compacted segment holds besides its
	// live records: a header, the last id and two marks.
	segmentOverhead = 128
	// fileRoom covers the start file, and a new segment for the last id.
	fileRoom = 2 * blockSize
	// counterRoom is set aside for each live record. Its counters and its delay gain
	// digits through changes that cannot be refused, such as a timeout.
	counterRoom = 8
)

// A claim is a kind of use of the disk. It is the number of margins that the
// reserve must hold for that use, beyond what compaction needs.
type claim int64

const (
	forCompaction claim = iota
	forWork             // the margin is for the records of one command or step
	forGrowth           // workers get a margin that nothing else may take
	_                   // growth and retries get two, so that they go on after puts have stopped
	forPuts
)

// margin grows with the live data, since winning it back may mean copying all of that.
func (j *Journal) margin() int64 { return j.live/64 + blockSize/2 }

// reserveFor returns the reserve that a claim needs, with this footprint.
func (j *Journal) reserveFor(c claim, f footprint) int64 {
	size := f.largestCopy + f.excess + fileRoom + int64(c)*j.margin()
	if c >= forGrowth {
		size += counterRoom * j.records
	}
	return size
}

// A footprint compares some segments with the copies that compaction would make of them.
type footprint struct {
	largestCopy int64
	excess      int64 // by which copies take more blocks than their segments
	savings     int64 // by which the other copies take fewer
	garbage     int64 // in bytes; it frees blocks also when copies share a segment
}

func roundToBlocks(size int64) int64 { return (size + blockSize - 1) &^ (blockSize - 1) }

// copySize returns the disk space that a segment's live records need elsewhere.
func copySize(live int64) int64 {
	if live == 0 {
		return 0
	}
	return roundToBlocks(live + segmentOverhead)
}

// add counts a segment in the sums, or with a sign of -1 takes it out of them.
func (f *footprint) add(sign, length, live int64) {
	change := copySize(live) - roundToBlocks(length)
	f.excess += sign * max(0, change)
	f.savings += sign * max(0, -change)
	f.garbage += sign * max(0, length-live-segmentOverhead)
}

// closedSegments keeps the footprint of the segments before the newest up to date.
type closedSegments struct {
	upTo   uint64 // the first segment that is not counted yet
	sums   footprint
	byCopy heap.Heap[*segment]
}

// Before puts the segment with the largest copy first.
func (s *segment) Before(other *segment) bool { return copySize(s.live) > copySize(other.live) }

// Position is zero until the segment is closed.
func (s *segment) Position() *int { return &s.position }

func (c *closedSegments) add(s *segment, length int64) {
	s.length = length
	c.sums.add(1, s.length, s.live)
	c.byCopy.Set(s)
}

func (c *closedSegments) remove(s *segment) {
	if s.position != 0 {
		c.sums.add(-1, s.length, s.live)
		c.byCopy.Remove(s)
	}
}

// changed follows a change to the live size of any segment.
func (c *closedSegments) changed(s *segment, liveBefore int64) {
	if s.position == 0 {
		return
	}
	c.sums.add(-1, s.length, liveBefore)
	c.sums.add(1, s.length, s.live)
	if copySize(s.live) != copySize(liveBefore) {
		c.byCopy.Set(s)
	}
}

// closedFootprint returns the footprint of the segments before the newest.
func (j *Journal) closedFootprint() footprint {
	_, newest := j.log.Segments()
	c := &j.closed
	for c.upTo = max(c.upTo, j.oldest); c.upTo < newest; c.upTo++ {
		c.add(j.segment(c.upTo), j.log.Length(c.upTo))
	}
	f := c.sums
	if s, ok := c.byCopy.Min(); ok {
		f.largestCopy = copySize(s.live)
	}
	return f
}

// footprint returns that of the whole log.
func (j *Journal) footprint() footprint {
	f, live := j.closedFootprint(), j.newestLive()
	_, length := j.log.Size()
	f.add(1, length, live)
	f.largestCopy = max(f.largestCopy, copySize(live))
	return f
}

// footprintWith returns the most that the footprint can be after one more live record.
func (j *Journal) footprintWith(length int) footprint {
	// The record fits in the newest segment, or goes into one that is almost empty.
	const almostEmpty = 1024
	f, size := j.footprint(), int64(length+wal.Overhead)
	f.largestCopy = max(f.largestCopy, copySize(min(j.newestLive()+size, max(j.config.SegmentSize, almostEmpty+size))))
	return f
}

func (j *Journal) newestLive() int64 {
	_, newest := j.log.Segments()
	return j.segment(max(newest, j.oldest)).live
}

// hasReserve reports whether the reserve has a size, or could be given it.
func (j *Journal) hasReserve(size int64) bool {
	return j.log.Reserved() >= size || j.log.Reserve(size) == nil
}

// makeRoomToStore ensures that one more live record leaves the reserve that a claim needs.
func (j *Journal) makeRoomToStore(c claim, length int) error {
	if err := j.log.Reserve(j.reserveFor(c, j.footprintWith(length))); err != nil {
		return err
	}
	return j.log.MakeRoom(length, false)
}
