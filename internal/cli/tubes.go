package cli

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/client"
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
	names, err := c.Standard.ListTubes()
	if err != nil {
		return err
	}
	slices.Sort(names)
	var tubes []client.Tube
	for _, name := range names {
		if tube, err := c.DescribeTube(name); err == nil {
			tubes = append(tubes, tube)
		} else if !client.IsNotFound(err) { // it may have gone since the list
			return err
		}
	}
	return printList(c, tubes, "TUBE READY RESERVED DELAYED BURIED WATCHING WAITING PUTS HELD-BACK", func(t client.Tube) []any {
		return []any{t.Name, t.Ready, t.Reserved, t.Delayed, t.Buried, t.Watching, t.Waiting, t.Puts, heldBack(t)}
	})
}

func heldBack(t client.Tube) string {
	switch t.HeldBack {
	case "none":
		return "-"
	case "paused":
		return "paused, " + span(t.PauseLeft) + " left"
	}
	return t.HeldBack + " limit of " + t.Policy[t.HeldBack]
}
