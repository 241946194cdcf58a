package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history ID|UUID",
		Short: "Show what has happened to a job, live or finished (needs beanpole)",
		Long: "History shows the events of a job, and why its attempts failed. The jobs that share a Laravel\n" +
			"uuid, Symfony's copies of a message, and a job that was put again are one timeline.",
		Example: `  beanpole history 42
  beanpole history 81c31e2a-e0df-4e42-bb18-4d5aebc635c0
  beanpole history 42 --body > body.bin`,
	}
	bodyOnly := cmd.Flags().Bool("body", false, "print only the body: byte for byte, except to a terminal")
	var key string
	var id uint64 // zero for a uuid
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
		if *bodyOnly && cmd.Flags().Changed("json") {
			return errors.New("want --body or --json, not both")
		}
		if key = strings.ToLower(strings.TrimSpace(args[0])); uuidForm.MatchString(key) {
			return nil
		}
		ids, err := parseIDs(args)
		if err != nil {
			return fmt.Errorf("%w, or its uuid", err)
		}
		id, key = ids[0], strconv.FormatUint(ids[0], 10)
		return nil
	})
	return connected(cmd, func(c *call) error {
		if *bodyOnly && id != 0 {
			return printAnyBody(c, id)
		}
		events, err := c.Story(key)
		switch {
		case id == 0 && client.IsNotFound(err):
			return fmt.Errorf("job %s: %w in the history", key, client.ErrNotFound)
		case err != nil:
			return c.aboutHistory(id, err)
		}
		latest := slices.Max(jobsOf(events))
		if *bodyOnly {
			return printAnyBody(c, latest)
		}
		if err := printStory(c, events); err != nil || c.json {
			return err
		}
		return printFate(c, latest, events)
	})
}

var uuidForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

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
		fmt.Fprintf(c.out, "Job %d is %s in %s, which keeps no history.\n", id, job.State, job.Tube)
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
		return fmt.Errorf("job %d: %w: it never existed, its tube keeps no history, or its history has gone", id, client.ErrNotFound)
	case c.keepsNoHistory(job.Tube):
		return fmt.Errorf("the history of job %d: %w: it is %s in %s, which keeps no history", id, client.ErrNotFound, job.State, job.Tube)
	}
	return fmt.Errorf("the history of job %d: %w: it is %s in %s, and its events are older than the history",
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
	case isReported(j.Outcome):
		return j.Outcome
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
