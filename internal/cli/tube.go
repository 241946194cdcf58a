package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func tubeCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "tube TUBE",
		Short:   "Show one tube: its counters, its policy, and what holds it back",
		Example: "  beanpole tube emails",
		Args:    tubeAnd(0),
	}, func(c *call) error {
		t, err := c.Tube(c.args[0])
		standard := errors.Is(err, client.ErrUnsupported)
		if standard {
			t, err = c.DescribeTube(c.args[0])
		}
		if err != nil {
			return aboutTube(c.args[0], err)
		}
		if c.json {
			return printJSON(c, t)
		}
		rows := [][]any{
			{"tube", t.Name}, {"held back", heldBack(t.HeldBack, t)},
			{"ready", t.Ready}, {"urgent", t.Urgent}, {"reserved", t.Reserved}, {"delayed", t.Delayed}, {"buried", t.Buried},
			{"using", t.Using}, {"watching", t.Watching}, {"waiting", t.Waiting}, {"puts", t.Puts}, {"deletes", t.Deletes},
		}
		if !standard {
			rows = append(rows, [][]any{
				{"of them flushed", t.Flushed}, {"size of bodies", humanize.IBytes(uint64(t.Bytes))},
				{"servable", t.Servable}, {"failed", t.Failed}, {"retried", t.Retried},
				{"timeouts", t.Timeouts}, {"buries", t.Buries}, {"duplicates", t.Duplicates}, {"dead letters", t.DeadLetters},
				{"overflows", t.Overflows}, {"expired", t.Expired}, {"next job waited", span(t.Waited)}, {"longest wait", span(t.Oldest)},
			}...)
		}
		if t.Policy["group_by"] != "" {
			rows = append(rows, [][]any{{"groups", t.Groups}, {"jobs without a key", t.KeylessJobs}, {"puts without a key", t.KeylessPuts}}...)
		}
		label := "policy"
		for _, key := range slices.Sorted(maps.Keys(t.Policy)) {
			rows, label = append(rows, []any{label, key + " = " + t.Policy[key]}), ""
		}
		return c.printTable(rows)
	})
}
