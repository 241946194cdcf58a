package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

func groupsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "groups TUBE",
		Short: "List a tube's groups by backlog, and what holds each back (needs beanpole)",
		Example: `  beanpole groups imports
  beanpole groups imports --group 42`,
		Args: tubeAnd(0),
	}
	limit := checkedFlag(cmd, "limit", 20, between(1, protocol.MaxPage), "list at most `N` groups, up to 2000")
	only := groupFlag(cmd, "list only the group `NAME`, whatever its backlog")
	return connected(cmd, func(c *call) error {
		t, err := c.Tube(c.args[0])
		if err != nil {
			return aboutTube(c.args[0], err)
		}
		if *only != "" {
			return printOneGroup(c, t, *only)
		}
		groups, err := c.Groups(t.Name, int(*limit))
		if err != nil {
			return aboutTube(t.Name, err)
		}
		if err := printGroups(c, t, groups); err != nil {
			return err
		}
		if err := c.out.Flush(); err != nil { // the notes go below the table
			return err
		}
		explainGroups(c, t, len(groups), int(*limit))
		return nil
	})
}

func groupFlag(cmd *cobra.Command, usage string) *string {
	return checkedFlag(cmd, "group", "", func(name string) (string, error) { return name, client.CheckGroup(name) }, usage)
}

func printOneGroup(c *call, t client.Tube, name string) error {
	g, err := c.Group(t.Name, name)
	switch {
	case err == nil:
		return printGroups(c, t, []client.Group{g})
	case !client.IsNotFound(err):
		return err
	case !hasGroups(t):
		return fmt.Errorf("group %s: %w; %s", name, err, noGroups(t))
	}
	return fmt.Errorf("group %s: %w; it has no job in %s, or its name is written otherwise, such as in quotes", name, err, t.Name)
}

func printGroups(c *call, t client.Tube, groups []client.Group) error {
	if len(groups) == 0 && !c.json {
		return nil
	}
	return printList(c, groups, "GROUP READY RESERVED DELAYED BURIED OLDEST HELD-BACK", func(g client.Group) []any {
		oldest := "-"
		if g.Ready > 0 {
			oldest = span(g.Oldest)
		}
		return []any{g.Name, g.Ready, g.Reserved, g.Delayed, g.Buried, oldest, heldBackGroup(&g, t)}
	})
}

func heldBackGroup(g *client.Group, t client.Tube) string {
	switch {
	case g.HeldBack == "group-paused" && g.Pause == protocol.EndlessPause:
		return "group paused until resumed"
	case g.HeldBack == "group-paused":
		return "group paused, " + span(g.PauseLeft) + " left"
	case g.HeldBack == "group-concurrency" && g.Concurrency > 0: // an earlier release does not tell these limits
		return fmt.Sprint("group concurrency limit of ", g.Concurrency)
	case g.HeldBack == "group-rate" && g.Rate != "":
		return "group rate limit of " + g.Rate
	}
	return heldBack(g.HeldBack, t)
}

// explainGroups tells on standard error what the list does not show.
func explainGroups(c *call, t client.Tube, listed, limit int) {
	switch {
	case !hasGroups(t):
		c.cmd.PrintErrln(noGroups(t))
	case listed == 0:
		c.cmd.PrintErrf("%s has no groups now, since it has no jobs\n", t.Name)
	case t.Groups > limit:
		c.cmd.PrintErrf("only the first %d of %d groups are listed; --limit lists more, and --group finds any\n", limit, t.Groups)
	case listed == limit && t.Groups < limit:
		c.cmd.PrintErrln("more groups without jobs may be paused; --limit lists more")
	}
	if t.KeylessJobs > 0 {
		c.cmd.PrintErrf("the group - has %s with no key at %s\n", countJobs(t.KeylessJobs), escape(t.Policy["group_by"], ""))
		c.cmd.PrintErrln("to see where a path stops: beanpole peek ID --body | beanpole check FILE --sample -")
	}
}

func hasGroups(t client.Tube) bool { return t.Policy["group_by"] != "" || t.Ordered() }

func noGroups(t client.Tube) string {
	return t.Name + " has no groups, since no policy gives it group_by or ordered"
}
