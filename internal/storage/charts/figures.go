package charts

import "math"

// A Counter is something that happens to jobs. Its number is part of the format.
type Counter int

// The counters whose rates are charted.
const (
	Puts     Counter = iota
	Finished         // deletes that no flush has made
	Flushed
	Failures // attempts that were reported as failed or retried
	counters
)

// Counts has a number for each Counter.
type Counts [counters]uint64

// Figures describe a tube or a server at one sample, or over several.
type Figures struct {
	// Depth is the most jobs that any sample has found, by tube.State.
	Depth [4]uint64
	// Millis is the time in which Counts were counted. It is zero if no rate is known.
	Millis uint64
	Counts Counts
	// peaks are the highest rates of any sample, in hundredths a second. One that is no
	// higher than the mean may be left at zero.
	peaks Counts
}

// Rate returns the mean number a second, in two decimals.
func (f *Figures) Rate(c Counter) float64 { return float64(f.mean(c)) / 100 }

// Peak returns the highest Rate of any one sample.
func (f *Figures) Peak(c Counter) float64 { return float64(f.peak(c)) / 100 }

func (f *Figures) mean(c Counter) uint64 {
	if f.Millis == 0 {
		return 0
	}
	return uint64(math.Round(float64(f.Counts[c]) * 100_000 / float64(f.Millis)))
}

func (f *Figures) peak(c Counter) uint64 { return max(f.peaks[c], f.mean(c)) }

func (f *Figures) merge(other *Figures) {
	for state, jobs := range other.Depth {
		f.Depth[state] = max(f.Depth[state], jobs)
	}
	for c := range counters {
		f.peaks[c] = max(f.peak(c), other.peak(c))
		f.Counts[c] += other.Counts[c]
	}
	f.Millis += other.Millis
}

// Activity is the sum of the jobs that were there, and of all that was counted.
func (f *Figures) Activity() (sum uint64) {
	for _, jobs := range f.Depth {
		sum += jobs
	}
	for _, count := range f.Counts {
		sum += count
	}
	return sum
}

// fields lists the numbers in the order of the format.
func (f *Figures) fields() [13]*uint64 {
	return [...]*uint64{
		&f.Depth[0], &f.Depth[1], &f.Depth[2], &f.Depth[3], &f.Millis,
		&f.Counts[Puts], &f.Counts[Finished], &f.Counts[Flushed], &f.Counts[Failures],
		&f.peaks[Puts], &f.peaks[Finished], &f.peaks[Flushed], &f.peaks[Failures],
	}
}
