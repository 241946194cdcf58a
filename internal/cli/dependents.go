package cli

import (
	"fmt"
	"io"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload"
	"beanpole/tube"
)

// What comes of removing a job behind Laravel's back.
const (
	strandedBatch = "strand a Laravel batch, which then never finishes"
	strandedLock  = "strand a ShouldBeUnique lock, so that Laravel drops new dispatches of the job"
)

// warnOfDependents says what a flush of a selection would strand.
func (c *call) warnOfDependents(s client.Selection) error {
	count, err := c.CountDependents(s)
	if err != nil {
		return err
	}
	warn := func(jobs int, harm string) {
		if jobs > 0 {
			c.cmd.PrintErrf("beanpole: a flush would %s (%d of the %s inspected)\n", harm, jobs, countJobs(count.Inspected))
		}
	}
	warn(count.InBatches, strandedBatch)
	warn(count.HoldingLocks, strandedLock)
	return nil
}

// describeDependents says what a flush, and each policy that removes jobs, would strand.
func describeDependents(text io.Writer, policies []tube.Policy, body []byte) {
	describe := func(harm string) {
		fmt.Fprintf(text, "A flush of this job would %s.\n", harm)
		for _, policy := range policies {
			if policy.ExpireAfter > 0 {
				fmt.Fprintf(text, "  So would expire_after in %s.\n", policy.Match)
			}
			if policy.MaxAttempts > 0 {
				fmt.Fprintf(text, "  So would max_attempts in %s.\n", policy.Match)
			}
		}
	}
	dependents := payload.DependentsOf(body)
	if dependents.Batch {
		describe(strandedBatch)
	}
	if dependents.UniqueLock {
		describe(strandedLock)
	}
}
