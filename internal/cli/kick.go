package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func kickCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kick ID... | --tube TUBE",
		Short: "Make buried or delayed jobs ready",
		Long: `Kick makes jobs ready. With --tube it takes the tube's jobs in one state,
and never turns from buried jobs to delayed ones as the protocol's kick does.
Dead letters are ready already; return sends them back.`,
		Example: `  beanpole kick 42
  beanpole kick --tube emails --limit 100
  beanpole kick --tube emails --grep ada@example.com --dry-run`,
	}
	which := targetArgs(cmd, "kick the jobs of `TUBE`", andChangeFlags("state", "limit")...)
	limit := checkedFlag(cmd, "limit", 0, between(1, math.MaxInt32), "with --tube, kick at most `N` jobs")
	state := checkedFlag(cmd, "state", "buried", oneOf("buried", "delayed"), "with --tube, the jobs' `STATE`: buried or delayed")
	conditions, dryRun := changeFlags(cmd)
	return connected(cmd, func(c *call) error {
		name := *which.tube
		if name == "" {
			return c.eachJob("kicked", which.ids, "neither buried nor delayed", func(id uint64) error { return kickJob(c, id) })
		}
		bound := int(cmp.Or(*limit, math.MaxInt32))
		s := client.Selection{Tube: name, State: *state, Filter: *conditions}
		if *dryRun {
			return c.dryRun("kick", s, bound)
		}
		count, err := c.KickAll(s, bound)
		if errors.Is(err, client.ErrUnsupported) && s.Filter.IsEmpty() {
			count, err = kickOnBeanstalkd(c, name, *state, bound)
		}
		if err == nil && count == 0 && holdsDeadLetters(c, name) {
			c.cmd.PrintErrf("beanpole: %s holds dead letters, which are ready, not %s. To send them back: beanpole return --tube %s\n", name, *state, name)
		}
		return c.reportSelection("kicked", s, count, err)
	})
}

func kickJob(c *call, id uint64) error {
	err := c.Standard.KickJob(id)
	if client.IsNotFound(err) {
		if job, _ := c.Job(id); job.Origin != "" && job.State == "ready" {
			c.cmd.PrintErrf("beanpole: job %d is a dead letter. To send it back to %s: beanpole return %d\n", id, job.Origin, id)
		}
	}
	return err
}

// holdsDeadLetters looks at the first ready jobs only, and an error counts as no,
// since the answer decides nothing but a hint.
func holdsDeadLetters(c *call, name string) bool {
	jobs, _ := c.Find(client.Selection{Tube: name, State: "ready"}, 100, "")
	return slices.ContainsFunc(jobs, func(job client.Job) bool { return job.Origin != "" })
}

// kickOnBeanstalkd checks the tube's jobs before it kicks. The standard kick
// takes the delayed jobs when none is buried, so running it twice would start
// jobs that are not due yet.
func kickOnBeanstalkd(c *call, name, state string, bound int) (int, error) {
	tube, err := c.DescribeTube(name)
	switch {
	case err != nil, state == "buried" && tube.Buried == 0:
		return 0, err
	case state == "buried":
		bound = min(bound, tube.Buried)
	case tube.Buried > 0:
		return 0, fmt.Errorf("to kick delayed jobs past buried ones: %w", client.ErrUnsupported)
	}
	if err := c.Use(name); err != nil {
		return 0, err
	}
	return c.Standard.Kick(bound)
}
