package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func connectionsCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "connections",
		Short:   "List the clients, and the jobs that they hold (needs beanpole)",
		Example: "  beanpole connections --json | jq '.[] | select(.reserved > 0)'",
		Args:    cobra.NoArgs,
	}, func(c *call) error {
		all, err := allConnections(c)
		if err != nil {
			return err
		}
		return printList(c, all, "ID ADDRESS AGE ROLE USING WATCHING JOBS NAME", func(n client.Connection) []any {
			return []any{
				n.ID, cmp.Or(n.Address, "-"), span(n.Age), role(n), cmp.Or(n.Using, "-"),
				someOf(n.Watching, len(n.Watching)), someOf(n.Jobs, n.Reserved), cmp.Or(n.Name, "-"),
			}
		})
	})
}

func allConnections(c *call) (all []client.Connection, err error) {
	for after := uint64(0); ; after = all[len(all)-1].ID {
		page, err := c.Connections(listPage, after)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
}

func role(n client.Connection) string {
	var roles []string
	if n.Producer {
		roles = append(roles, "producer")
	}
	if n.Worker {
		roles = append(roles, "worker")
	}
	if n.Waiting {
		roles = append(roles, "waiting")
	}
	return cmp.Or(strings.Join(roles, ","), "-")
}

// someOf keeps a cell short. The items may be fewer than their total.
func someOf[T string | uint64](items []T, total int) string {
	var shown []string
	for _, item := range items[:min(len(items), 5)] {
		shown = append(shown, fmt.Sprint(item))
	}
	text := cmp.Or(strings.Join(shown, ","), "-")
	if total > len(shown) {
		text += fmt.Sprintf(" and %d more", total-len(shown))
	}
	return text
}
