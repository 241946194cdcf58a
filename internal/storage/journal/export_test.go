package journal

import (
	"runtime/debug"

	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

func init() {
	clear(bodies.RetryPauses[:])
	// The crash tests open logs by the thousand on a tiny heap, and would mostly collect garbage.
	debug.SetGCPercent(1600)
	debug.SetMemoryLimit(256 << 20)
}

// SetIDsAhead lets a short workload use up its ids many times.
func (c *Config) SetIDsAhead(n uint64) { c.idsAhead = n }

// Copy writes a job's record again, as compaction does.
func (j *Journal) Copy(job *tube.Job, body []byte) tube.Receipt { return j.recorder.Store(job, body) }

// Deferred counts the records that wait for the next admission.
func (j *Journal) Deferred() int { return len(j.recorder.deferred) }
