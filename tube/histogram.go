package tube

const millisecond = Second / 1000

var bounds = [...]Time{
	5 * millisecond, 25 * millisecond, 100 * millisecond, 500 * millisecond,
	Second, 5 * Second, 15 * Second, 60 * Second, 300 * Second, 900 * Second,
	3600 * Second, 6 * 3600 * Second, 24 * 3600 * Second, Never,
}

// A Histogram counts durations.
type Histogram struct {
	counts  [len(bounds)]uint64
	seconds float64
}

func (h *Histogram) observe(d Time) {
	i := 0
	for d > bounds[i] {
		i++
	}
	h.counts[i]++
	h.seconds += float64(max(0, d)) * 1e-9
}

// Totals returns the number of durations and their sum, and for each bucket's
// upper bound the number of durations that did not exceed it. Times are in
// seconds.
func (h *Histogram) Totals() (count uint64, sum float64, upTo map[float64]uint64) {
	upTo = map[float64]uint64{}
	for i, bound := range bounds {
		if count += h.counts[i]; bound != Never {
			upTo[float64(bound)/float64(Second)] = count
		}
	}
	return count, h.seconds, upTo
}
