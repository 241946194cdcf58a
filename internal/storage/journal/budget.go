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

// The budget works out from the ledger what the log's reserve must hold.
type budget struct {
	log         *wal.Log
	ledger      *ledger
	segmentSize int64
}

// margin grows with the live data, since winning it back may mean copying all of that.
func (b *budget) margin() int64 { return b.ledger.live/64 + blockSize/2 }

// reserveFor returns the reserve that a claim needs, with this footprint.
func (b *budget) reserveFor(c claim, f footprint) int64 {
	size := f.largestCopy + f.excess + fileRoom + int64(c)*b.margin()
	if c >= forGrowth {
		size += counterRoom * b.ledger.records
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
func (b *budget) closedFootprint() footprint {
	_, newest := b.log.Segments()
	c := &b.ledger.closed
	for c.upTo = max(c.upTo, b.ledger.oldest); c.upTo < newest; c.upTo++ {
		c.add(b.ledger.segment(c.upTo), b.log.Length(c.upTo))
	}
	f := c.sums
	if s, ok := c.byCopy.Min(); ok {
		f.largestCopy = copySize(s.live)
	}
	return f
}

// footprint returns that of the whole log.
func (b *budget) footprint() footprint {
	f, live := b.closedFootprint(), b.newestLive()
	_, length := b.log.Size()
	f.add(1, length, live)
	f.largestCopy = max(f.largestCopy, copySize(live))
	return f
}

// footprintWith returns the most that the footprint can be after one more live record.
func (b *budget) footprintWith(length int) footprint {
	// The record fits in the newest segment, or goes into one that is almost empty.
	const almostEmpty = 1024
	f, size := b.footprint(), int64(length+wal.Overhead)
	f.largestCopy = max(f.largestCopy, copySize(min(b.newestLive()+size, max(b.segmentSize, almostEmpty+size))))
	return f
}

func (b *budget) newestLive() int64 {
	_, newest := b.log.Segments()
	return b.ledger.segment(max(newest, b.ledger.oldest)).live
}

// hasReserve reports whether the reserve has a size, or could be given it.
func (b *budget) hasReserve(size int64) bool {
	return b.log.Reserved() >= size || b.log.Reserve(size) == nil
}

// makeRoomToStore ensures that one more live record leaves the reserve that a claim needs.
func (b *budget) makeRoomToStore(c claim, length int) error {
	if err := b.log.Reserve(b.reserveFor(c, b.footprintWith(length))); err != nil {
		return err
	}
	return b.log.MakeRoom(length, false)
}

// has reports whether the reserve has, or could be given, what a claim needs.
func (b *budget) has(c claim) bool { return b.hasReserve(b.reserveFor(c, b.footprint())) }

// hasRoomToGrow reports whether the live data may grow by a few hundred bytes, which can
// add a block to a segment's copy. The reserve itself must have that block: the copy may
// come before any that wins space back.
func (b *budget) hasRoomToGrow() bool {
	f := b.footprint()
	return b.canAffordGrowth(f) && b.hasReserve(b.reserveFor(forWork, f)+blockSize)
}

// canAffordGrowth counts the space that compaction can win back towards the margins, or
// else the workers' own records would soon stop them from releasing jobs.
func (b *budget) canAffordGrowth(f footprint) bool {
	return b.hasReserve(b.reserveFor(forGrowth, f) - f.savings)
}
