package journal

import "beanpole/wal"

// Reclaiming is compaction on a full disk. It has room for only one segment's
// copy, which it takes from the reserve, so it must remove that segment before
// anything else is written. It never makes the budget's footprint larger.

// putThreshold is the least gain for which it is worth reclaiming to admit puts.
// Without one, every few deletes would cause the whole log to be copied.
func (j *Journal) putThreshold() int64 { return 2 * j.margin() }

// reclaim removes at least one segment, and reports whether it did. It copies
// nothing unless compacting the whole log would gain the threshold. If it needs
// reads, it is postponed: the Commit that follows them goes on with it.
func (j *Journal) reclaim(threshold int64) bool {
	if j.postponed > 0 {
		threshold = min(threshold, j.postponed)
	}
	if j.postponed = 0; !j.log.Lingering() && j.isWorthReclaiming(threshold) && !j.fetchOldest() {
		j.postponed = threshold
		return false
	}
	return j.reclaimNow(threshold)
}

func (j *Journal) isWorthReclaiming(threshold int64) bool {
	f := j.footprint()
	size, _ := j.log.Size()
	return size > blockSize && max(f.savings, f.garbage) >= threshold // even a log without live records keeps one block
}

// reclaimNow is reclaim that waits for any reads.
func (j *Journal) reclaimNow(threshold int64) bool {
	defer j.stopCopying()
	total := j.log.Reserved()
	if j.segment(j.oldest).live == 0 && !j.log.Lingering() && j.isWorthReclaiming(threshold) {
		j.awaitReadsOfOldest()
	}
	j.releaseDead()
	if !j.log.Lingering() {
		if !j.isWorthReclaiming(threshold) {
			return false
		}
		gain, ok := j.copyOldest(j.footprint().largestCopy)
		if total += gain; !ok {
			return false
		}
	}
	if j.syncNow() != nil {
		return false
	}
	// The freed space goes to the reserve, before another program takes it.
	f := j.footprint()
	_ = j.hasReserve(j.reserveFor(forPuts, f)) || j.hasReserve(j.reserveFor(forGrowth, f)) || j.hasReserve(total)
	return true
}

// copyOldest copies the oldest segment's live records and releases it. It returns
// the space that this will gain.
func (j *Journal) copyOldest(largestCopy int64) (gain int64, ok bool) {
	oldest, newest := j.log.Segments()
	s := j.segment(oldest)
	if !j.isUnblocked() || !j.hasReserve(copySize(s.live)+fileRoom) {
		return 0, false
	}
	gain = roundToBlocks(j.log.Length(oldest)) - max(blockSize, copySize(s.live))
	// The copy shares a segment only if the reserve could copy the two together. It
	// is not split either, whatever the segment size, since each part would waste
	// the end of a block.
	if (oldest == newest || copySize(j.newestLive()+s.live) > largestCopy) && j.log.Roll() != nil {
		return 0, false
	}
	const header = 32
	if j.log.MakeRoom(int(s.live)+segmentOverhead-header-wal.Overhead, true) != nil {
		return 0, false
	}
	j.reclaiming = true
	for why := none; s.live > 0 && why == none; {
		_, why = j.migrateNext(func(int) bool { return true })
	}
	if j.reclaiming = false; s.live > 0 {
		return 0, false // a body cannot be read
	}
	j.awaitReadsOfOldest()
	j.release()
	return gain, true
}
