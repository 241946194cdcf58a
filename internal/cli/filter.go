package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload/filter"
)

var conditionUsage = [...]string{
	filter.Grep:      "only jobs whose body or row has `TEXT`, also where JSON has escaped it",
	filter.Class:     "only jobs of the PHP class `NAME`, with or without its namespace",
	filter.Origin:    "only dead letters and expired jobs that came from `TUBE`",
	filter.OlderThan: "only jobs that were put at least `TIME` ago",
	filter.Group:     "only jobs of the group `NAME`; - is that of the jobs without a key",
	filter.UpToID:    "only jobs with ids up to `ID`, as --dry-run prints it",
	filter.Where:     "only jobs with `PATH=VALUE` at any depth, as in orderId=4711; may be repeated",
	filter.Since:     "only jobs that were put, or have finished, at most `TIME` ago",
	filter.Outcome:   "only finished jobs with the `OUTCOME` succeeded, failed, retried or deleted",
	filter.UUID:      "only the attempts of the job with this `UUID`",
	filter.Tube:      "only jobs in `TUBE`",
	filter.State:     "only jobs in one `STATE`: ready, reserved, delayed, buried or finished",
	filter.ID:        "only the job with this `ID`",
}

// A conditionFlag sets one condition of a filter.
type conditionFlag struct {
	filter *filter.Filter
	key    filter.Key
}

func (c conditionFlag) String() string        { return c.filter.Value(c.key) }
func (c conditionFlag) Type() string          { return "value" }
func (c conditionFlag) Set(text string) error { return c.filter.Set(c.key, text) }

func filterFlags(cmd *cobra.Command) *filter.Filter {
	f := new(filter.Filter)
	conditionFlags(cmd, f, filter.Keys()...)
	return f
}

func conditionFlags(cmd *cobra.Command, f *filter.Filter, keys ...filter.Key) {
	for _, key := range keys {
		cmd.Flags().Var(conditionFlag{f, key}, key.String(), conditionUsage[key])
	}
}

// changeFlags gives a command that changes many jobs its filter and --dry-run.
func changeFlags(cmd *cobra.Command) (_ *filter.Filter, dryRun *bool) {
	return filterFlags(cmd), cmd.Flags().Bool("dry-run", false, "change nothing, and print the count and a sample")
}

// andChangeFlags adds the names of changeFlags to some others.
func andChangeFlags(names ...string) []string {
	for _, key := range filter.Keys() {
		names = append(names, key.String())
	}
	return append(names, "dry-run")
}

// dryRun prints what a change to at most bound of a selection's jobs would take.
func (c *call) dryRun(verb string, s client.Selection, bound int) error {
	tally, err := c.Count(s)
	if err != nil {
		return aboutTube(s.Tube, err)
	}
	tally.Count, tally.Sample = min(tally.Count, bound), tally.Sample[:min(len(tally.Sample), bound)]
	c.explainIfNone(s, tally.Count)
	if c.json {
		return printJSON(c, tally)
	}
	if tally.Count == 0 {
		_, err = fmt.Fprintln(c.out, "would", verb, countJobs(0))
		return err
	}
	fmt.Fprintf(c.out, "would %s %s, with ids up to %d\n", verb, countJobs(tally.Count), tally.UpToID)
	return c.printSample(s, tally)
}

func (c *call) printSample(s client.Selection, tally client.Tally) error {
	var jobs []client.Job
	describe := c.Job
	if s.State == client.Finished {
		describe = c.FinishedJob
	}
	for _, id := range tally.Sample {
		if job, err := describe(id); err == nil {
			jobs = append(jobs, job)
		} else if !client.IsNotFound(err) { // it may be done by now
			return err
		}
	}
	list := jobList{call: c, block: jobs, finished: s.State == client.Finished}
	err := list.end()
	if more := tally.Count - len(jobs); more > 0 {
		fmt.Fprintf(c.out, "and %d more\n", more)
	}
	return err
}

// reportSelection is reportTube for a change to a selection's jobs.
func (c *call) reportSelection(verb string, s client.Selection, count int, err error) error {
	if err == nil {
		c.explainIfNone(s, count)
	}
	return c.reportTube(verb, s.Tube, count, err)
}

// explainIfNone says so if --group could not have matched a job.
func (c *call) explainIfNone(s client.Selection, count int) {
	if count > 0 || s.Filter.Value(filter.Group) == "" {
		return
	}
	if t, err := c.Tube(s.Tube); err == nil && t.Policy["group_by"] == "" {
		c.cmd.PrintErrf("beanpole: the policy of %s has no group_by\n", s.Tube)
	}
}
