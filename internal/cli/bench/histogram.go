package bench

import (
	"math"
	"math/bits"
	"time"
)

// precision is the number of bits of a duration that a histogram keeps after the first.
const precision = 5

// A histogram counts durations in buckets that are at most 1/32 wide.
type histogram struct {
	counts  [(64 - precision) << precision]uint64
	total   uint64
	longest time.Duration
}

func (h *histogram) add(d time.Duration) {
	shift := max(0, bits.Len64(uint64(d))-precision-1)
	h.counts[shift<<precision+int(d>>shift)]++
	h.total++
	h.longest = max(h.longest, d)
}

func (h *histogram) merge(other *histogram) {
	for i, n := range &other.counts {
		h.counts[i] += n
	}
	h.total += other.total
	h.longest = max(h.longest, other.longest)
}

// quantile returns a duration that the given share of all did not exceed.
func (h *histogram) quantile(share float64) time.Duration {
	rank, seen := uint64(math.Ceil(share*float64(h.total))), uint64(0)
	for i, n := range &h.counts {
		if seen += n; seen >= rank {
			shift := max(0, i>>precision-1)
			return min(h.longest, time.Duration(i-shift<<precision+1)<<shift-1)
		}
	}
	return h.longest
}
