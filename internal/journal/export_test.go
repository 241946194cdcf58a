package journal

import "time"

// IDsAhead is small, so that the workloads use up their ids many times.
const IDsAhead = 16

func init() { retryPauses, idsAhead = [len(retryPauses)]time.Duration{}, IDsAhead }

// SetIDsAhead is for a test that does not run in parallel.
func SetIDsAhead(n uint64) (restore func()) {
	idsAhead = n
	return func() { idsAhead = IDsAhead }
}

// StartReadsWith takes the place of Config.Background, for reads only.
func (j *Journal) StartReadsWith(start func(run func())) { j.startRead = start }

// Wait does a fetch's reads at once.
func (f *Fetch) Wait() { f.wait() }
