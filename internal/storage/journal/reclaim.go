package journal

import "beanpole/wal"

// Reclaiming is compaction on a full disk. It has room for only one segment's
// copy, which it takes from the reserve, so it must remove that segment before
// anything else is written. It never makes the budget's footprint larger.

// putThreshold is the least gain for which it is worth reclaiming to admit puts.
// Without one, every few deletes would cause the whole log to be copied.
func (c *compactor) putThreshold() int64 { return 2 * c.budget.margin() }

// reclaim removes at least one segment, and reports whether it did. It copies
// nothing unless compacting the whole log would gain the threshold. If it needs
// reads, it is postponed: the step that follows them goes on with it.
func (c *compactor) reclaim(threshold int64) bool {
	if c.postponed > 0 {
		threshold = min(threshold, c.postponed)
	}
	c.postponed = 0
	if !c.log.Lingering() && c.isWorthReclaiming(threshold) && c.hasRoomForCopy() &&
		(!c.source.prefetch(c.uncopied) || c.source.store.Needs(c.ledger.oldest)) {
		c.postponed = threshold
		return false
	}
	return c.reclaimNow(threshold)
}

func (c *compactor) isWorthReclaiming(threshold int64) bool {
	f := c.budget.footprint()
	size, _ := c.log.Size()
	return size > blockSize && max(f.savings, f.garbage) >= threshold // even a log without live records keeps one block
}

func (c *compactor) hasRoomForCopy() bool {
	return c.budget.hasReserve(copySize(c.ledger.first().live) + fileRoom)
}

// reclaimNow is reclaim that waits for any reads.
func (c *compactor) reclaimNow(threshold int64) bool {
	defer c.source.release()
	total := c.log.Reserved()
	if c.ledger.first().live == 0 && !c.log.Lingering() && c.isWorthReclaiming(threshold) {
		c.source.store.WaitForReads(c.ledger.oldest)
	}
	c.releaseDead()
	if !c.log.Lingering() {
		if !c.isWorthReclaiming(threshold) {
			return false
		}
		gain, ok := c.copyOldest(c.budget.footprint().largestCopy)
		if total += gain; !ok {
			return false
		}
	}
	if c.syncer.now() != nil {
		return false
	}
	// The freed space goes to the reserve, before another program takes it.
	_ = c.budget.has(forPuts) || c.budget.has(forGrowth) || c.budget.hasReserve(total)
	return true
}

// copyOldest copies the oldest segment's live records and releases it. It returns
// the space that this will gain.
func (c *compactor) copyOldest(largestCopy int64) (gain int64, ok bool) {
	// A copy that cannot even begin would use up a block and win nothing.
	if id := c.blocker(); id != 0 {
		if _, _, ok := c.source.get(id, c.uncopied, true); !ok {
			return 0, false
		}
	}
	if !c.hasRoomForCopy() {
		return 0, false
	}
	oldest, newest := c.log.Segments()
	s := c.ledger.first()
	gain = roundToBlocks(c.log.Length(oldest)) - max(blockSize, copySize(s.live))
	// The copy shares a segment only if the reserve could copy the two together. It
	// is not split either, whatever the segment size, since each part would waste
	// the end of a block.
	if (oldest == newest || copySize(c.budget.newestLive()+s.live) > largestCopy) && c.log.Roll() != nil {
		return 0, false
	}
	const header = 32
	if c.log.MakeRoom(int(s.live)+segmentOverhead-header-wal.Overhead, true) != nil {
		return 0, false
	}
	c.recorder.exactRoom = true
	for why := none; s.live > 0 && why == none; {
		_, why = c.copyNext()
	}
	if c.recorder.exactRoom = false; s.live > 0 {
		return 0, false // a body cannot be read
	}
	c.source.store.WaitForReads(oldest)
	c.release()
	return gain, true
}
