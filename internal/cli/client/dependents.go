package client

import (
	"slices"

	"beanpole/internal/payload"
)

// These bound what CountDependents reads in each state, since someone is waiting for it.
const (
	maxInspectedJobs  = 1000
	maxInspectedBytes = 16 << 20
)

// A DependentCount is how many of some jobs have each kind of payload.Dependents.
type DependentCount struct {
	Inspected    int `json:"inspected"`
	InBatches    int `json:"in_batches"`
	HoldingLocks int `json:"holding_locks"`
}

// CountDependents reads the first jobs of a selection in each of its states.
func (c *Conn) CountDependents(s Selection) (count DependentCount, err error) {
	states := []string{"ready", "delayed", "buried"}
	if s.State != "" {
		states = []string{s.State}
	}
	for _, s.State = range states {
		jobs, err := c.Find(s, maxInspectedJobs, "")
		if err != nil {
			return count, err
		}
		for ids := range slices.Chunk(idsWithin(jobs, maxInspectedBytes), MaxPipelined) {
			bodies, _, err := c.Bodies(ids)
			if err != nil {
				return count, err
			}
			for _, body := range bodies {
				count.add(body)
			}
		}
	}
	return count, nil
}

// idsWithin passes over each job that would take the sum of the bodies past a size.
func idsWithin(jobs []Job, size int) (ids []uint64) {
	for _, job := range jobs {
		if job.Size <= size {
			ids, size = append(ids, job.ID), size-job.Size
		}
	}
	return ids
}

func (c *DependentCount) add(body []byte) {
	if body == nil { // the job has gone, or is damaged
		return
	}
	c.Inspected++
	dependents := payload.DependentsOf(body)
	if dependents.Batch {
		c.InBatches++
	}
	if dependents.UniqueLock {
		c.HoldingLocks++
	}
}
