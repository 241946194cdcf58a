package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/beanstalkd/go-beanstalk"
	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/dump"
)

func peekCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "peek ID | --tube TUBE",
		Short: "Show a job and its body",
		Example: `  beanpole peek 42
  beanpole peek --tube emails --state buried
  beanpole peek 42 --body > body.bin`,
	}
	which := targetArgs(cmd, "show the first job of `TUBE`", "state")
	state := checkedFlag(cmd, "state", "ready", parseUnreserved, "with --tube, the `STATE`: ready, delayed or buried")
	bodyOnly := cmd.Flags().Bool("body", false, "print only the body: byte for byte, except to a terminal")
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), cmd.Args, func(*cobra.Command, []string) error {
		if *bodyOnly && cmd.Flags().Changed("json") {
			return errors.New("want --body or --json, not both")
		}
		return nil
	})
	return connected(cmd, func(c *call) error {
		id, body, err := peek(c, which, *state)
		switch {
		case errors.Is(err, client.ErrDamaged):
			return fmt.Errorf("job %d: %w\nThe server's log names the file. To remove the job: beanpole delete %[1]d", id, err)
		case err != nil:
			return err
		case !*bodyOnly:
			return printJob(c, id, body)
		case isTerminal(os.Stdout):
			body = []byte(showBody(body))
		}
		_, err = c.out.Write(body)
		return err
	})
}

func peek(c *call, which *target, state string) (id uint64, body []byte, err error) {
	if *which.tube == "" {
		id = which.ids[0]
		body, err = c.Peek(id)
		return id, body, aboutJob(id, err)
	}
	if err := c.Use(*which.tube); err != nil {
		return 0, nil, err
	}
	id, body, err = map[string]func() (uint64, []byte, error){
		"ready": c.Standard.PeekReady, "delayed": c.Standard.PeekDelayed, "buried": c.Standard.PeekBuried,
	}[state]()
	if client.IsNotFound(err) {
		err = fmt.Errorf("a %s job in %s: %w", state, *which.tube, client.ErrNotFound)
	}
	if errors.Is(err, beanstalk.ErrInternal) { // that reply does not name the job
		if first, _ := c.Find(client.Selection{Tube: *which.tube, State: state}, 1, ""); len(first) > 0 && first[0].Damage != "" {
			return first[0].ID, nil, client.ErrDamaged
		}
	}
	return id, body, err
}

func aboutJob(id uint64, err error) error {
	if client.IsNotFound(err) {
		return fmt.Errorf("job %d: %w", id, client.ErrNotFound)
	}
	return err
}

func printJob(c *call, id uint64, body []byte) error {
	j, _, err := c.DescribeJob(id)
	if err != nil {
		return aboutJob(id, err)
	}
	if j.Size = len(body); c.json {
		return printJSON(c, struct {
			client.Job
			dump.Body
		}{j, dump.NewBody(body)})
	}
	rows := [][]any{
		{"id", j.ID}, {"tube", j.Tube}, {"state", j.State}, {"priority", j.Priority}, {"age", span(j.Age)},
		{"ttr", span(j.TTR)}, {"time left", span(j.TimeLeft)}, {"reserves", j.Reserves}, {"timeouts", j.Timeouts},
		{"releases", j.Releases}, {"buries", j.Buries}, {"kicks", j.Kicks}, {"size", j.Size},
	}
	if j.Holder != 0 {
		rows = append(rows, []any{"held by connection", j.Holder})
	}
	if j.Origin != "" {
		rows = append(rows, []any{"came from", j.Origin})
	}
	if j.ExpiresIn != nil {
		rows = append(rows, []any{"expires after waiting", span(*j.ExpiresIn) + " more"})
	}
	if j.Group != "" {
		reason, err := groupHeldBack(c, j)
		if err != nil {
			return err
		}
		rows = append(rows, []any{"group", j.Group}, []any{"group held back", reason})
	}
	err = c.printTable(rows)
	fmt.Fprint(c.out, "\n", showBody(body))
	return err
}

func groupHeldBack(c *call, j client.Job) (string, error) {
	g, err := c.Group(j.Tube, j.Group)
	if err != nil {
		return "", aboutJob(j.ID, err)
	}
	t, err := c.Tube(j.Tube)
	return heldBackGroup(&g, t), aboutJob(j.ID, err)
}

// showBody returns lines that are safe on a terminal.
func showBody(body []byte) string {
	if !utf8.Valid(body) {
		return hex.Dump(body)
	}
	return escape(strings.TrimSuffix(string(body), "\n"), "\n\t") + "\n"
}
