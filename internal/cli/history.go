package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history ID",
		Short: "Show what has happened to a job, live or finished (needs beanpole)",
		Long:  "History shows the events of a job. The server keeps them for tubes whose policy has keep_finished.",
		Example: `  beanpole history 42
  beanpole history 42 --body > body.bin`,
	}
	bodyOnly := cmd.Flags().Bool("body", false, "print only the body: byte for byte, except to a terminal")
	var ids []uint64
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		if *bodyOnly && cmd.Flags().Changed("json") {
			return errors.New("want --body or --json, not both")
		}
		ids, err = parseIDs(args)
		return err
	})
	return connected(cmd, func(c *call) error {
		id := ids[0]
		if *bodyOnly {
			return printAnyBody(c, id)
		}
		events, err := c.History(id)
		if err != nil {
			return c.aboutHistory(id, err)
		}
		if err := printList(c, events, "TIME EVENT TUBE CLIENT WAITED RAN", eventRow); err != nil || c.json {
			return err
		}
		return printFate(c, id, events)
	})
}

func printAnyBody(c *call, id uint64) error {
	body, err := c.Peek(id)
	if client.IsNotFound(err) {
		body, err = c.FinishedBody(id)
	}
	if errors.Is(err, client.ErrNoBody) || errors.Is(err, client.ErrDamaged) {
		return fmt.Errorf("job %d: %w", id, err)
	}
	if err != nil {
		return c.aboutHistory(id, err)
	}
	if isTerminal(os.Stdout) {
		body = []byte(showBody(body))
	}
	_, err = c.out.Write(body)
	return err
}

func eventRow(e client.Event) []any {
	event, tube, waited := e.Event, cmp.Or(e.Tube, "?"), "-"
	if e.Duplicate {
		event += " (duplicate)"
	}
	if e.To != "" {
		tube += " -> " + e.To
	}
	if e.Event == "reserve" {
		waited = fraction(e.Waited)
	}
	return []any{localTime(e.Time), event, tube, who(&e.Circumstances), waited, fraction(e.Ran)}
}

// printFate says where a job is now, and what its events leave out.
func printFate(c *call, id uint64, events []client.Event) error {
	fmt.Fprintln(c.out)
	if events[0].Event != "put" || events[0].Duplicate {
		fmt.Fprintln(c.out, "Its earlier events are not kept, or not yours to see.")
	}
	job, err := c.Job(id)
	if client.IsNotFound(err) {
		job, err = c.FinishedJob(id)
	}
	switch {
	case client.IsNotFound(err):
		fmt.Fprintf(c.out, "Job %d is gone. It has ended in a tube whose history is not kept, or not yours to see.\n", id)
	case err != nil:
		return err
	case job.State == client.Finished:
		fmt.Fprintf(c.out, "Job %d is finished: %s.\n", id, ending(job))
	case c.keepsNoHistory(job.Tube):
		fmt.Fprintf(c.out, "Job %d is %s in %s, which has no keep_finished.\n", id, job.State, job.Tube)
	default:
		fmt.Fprintf(c.out, "Job %d is %s in %s.\n", id, job.State, job.Tube)
	}
	return nil
}

// aboutHistory says why the history may lack a job.
func (c *call) aboutHistory(id uint64, err error) error {
	if !client.IsNotFound(err) {
		return err
	}
	job, liveErr := c.Job(id)
	switch {
	case liveErr != nil:
		return fmt.Errorf("job %d: %w: it never existed, its tube has no keep_finished, or its history has gone", id, client.ErrNotFound)
	case c.keepsNoHistory(job.Tube):
		return fmt.Errorf("the history of job %d: %w: it is %s in %s, which has no keep_finished", id, client.ErrNotFound, job.State, job.Tube)
	}
	return fmt.Errorf("the history of job %d: %w: it is %s in %s, and its events are older than the history, which a restart or an upgrade empties",
		id, client.ErrNotFound, job.State, job.Tube)
}

func (c *call) keepsNoHistory(tube string) bool {
	t, err := c.Tube(tube)
	return err == nil && t.KeepFinished == 0
}

// pointToFinished says so if the history has jobs that a filter did not find among the live.
func (c *call) pointToFinished(s client.Selection) {
	s.State = client.Finished
	if tally, err := c.Count(s); err == nil && tally.Count > 0 {
		c.cmd.PrintErrf("beanpole: no live job matches, but --state finished finds %s\n", countJobs(tally.Count))
	}
}

func ending(j client.Job) string {
	switch {
	case j.Event == "flush":
		return "flushed"
	case j.Event == "expire":
		return "expired"
	case j.Ran != nil:
		return "deleted by its worker"
	}
	return "deleted unreserved"
}

func who(e *client.Circumstances) string {
	if e.Node != "" {
		return e.Client + " on " + e.Node
	}
	return cmp.Or(e.Client, "-")
}

func localTime(text string) string {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return t.Local().Format("2006-01-02 15:04:05.000 MST")
}

// fraction writes seconds to about three digits, and nil as a dash.
func fraction(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	d, unit := time.Duration(*seconds*float64(time.Second)), time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
