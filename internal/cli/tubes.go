package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

const clearScreen = "\x1b[H\x1b[2J"

func tubesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tubes",
		Short: "List the tubes, with their jobs and workers",
		Example: `  beanpole tubes --watch
  beanpole tubes --json | jq -r '.[] | select(.buried > 0) | .name'`,
		Args: cobra.NoArgs,
	}
	watch := cmd.Flags().Bool("watch", false, "print the list again every second, until interrupted")
	return connected(cmd, func(c *call) error {
		for {
			if *watch && !c.json && isTerminal(os.Stdout) {
				fmt.Fprint(c.out, clearScreen)
			}
			if err := printTubes(c); err != nil || !*watch {
				return err
			}
			if !c.json {
				fmt.Fprintln(c.out)
			}
			if err := c.out.Flush(); err != nil {
				return err
			}
			time.Sleep(time.Second)
		}
	})
}

func printTubes(c *call) error {
	names, err := c.TubeNames()
	if err != nil {
		return err
	}
	tubes := make([]client.Tube, 0, len(names))
	if err := c.DescribeTubes(names, func(t client.Tube) { tubes = append(tubes, t) }); err != nil {
		return err
	}
	return printList(c, tubes, "TUBE READY RESERVED DELAYED BURIED WATCHING WAITING PUTS HELD-BACK", func(t client.Tube) []any {
		return []any{t.Name, t.Ready, t.Reserved, t.Delayed, t.Buried, t.Watching, t.Waiting, t.Puts, heldBack(t.HeldBack, t)}
	})
}

// heldBack words the reason why a tube, or one of its groups, is held back.
func heldBack(reason string, t client.Tube) string {
	switch reason {
	case "none":
		return "-"
	case "paused":
		if t.PausedWithoutEnd() {
			return "paused until resumed"
		}
		return "paused, " + span(t.PauseLeft) + " left"
	case "concurrency", "rate":
		return reason + " limit of " + t.Policy[reason]
	case "group-concurrency":
		return "group concurrency limit of " + t.Policy["group_concurrency"]
	case "group-rate":
		return "group rate limit of " + t.Policy["group_rate"]
	case "order":
		return "waiting for an earlier job"
	case "groups":
		return "each group is held back"
	case "regrouping":
		return "sorting its jobs into groups"
	case "expiring":
		return "taking out expired jobs"
	}
	return reason // of a later release
}
