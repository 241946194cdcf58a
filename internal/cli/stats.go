package cli

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

// textStats are strings in JSON, even where they look like numbers.
var textStats = []string{"id", "version", "beanpole-version", "hostname", "os", "platform"}

func statsCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:     "stats",
		Short:   "Show the server's counters",
		Example: `  beanpole stats --json | jq '."current-jobs-ready"'`,
		Args:    cobra.NoArgs,
	}, func(c *call) error {
		stats, err := c.Standard.Stats()
		if err != nil {
			return err
		}
		var rows [][]any
		object := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(stats)) {
			text := client.Stats(stats).Text(key)
			rows, object[key] = append(rows, []any{key, text}), text
			if json.Valid([]byte(text)) && !slices.Contains(textStats, key) {
				object[key] = json.RawMessage(text)
			}
		}
		if c.json {
			return printJSON(c, object)
		}
		return c.printTable(rows)
	})
}
