package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/units"
)

func putAgainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "put-again ID...",
		Short: "Put finished jobs as new ones, and print their ids (needs beanpole)",
		Long: "Put-again takes each job's body, priority and time to run from the history. The new job goes\n" +
			"to the tube that the old one was in, or for a dead letter to the tube that it came from.\n" +
			"The history shows both as one story.",
		Example: `  beanpole put-again 42
  beanpole jobs emails --state finished --grep ada --json | jq '.[].id' | xargs beanpole put-again`,
	}
	to := checkedFlag(cmd, "to", "", parseTube, "put them in `TUBE` instead")
	delay := checkedFlag(cmd, "delay", 0, units.ParseSeconds, "the `TIME` before they are ready, as in 90, 1h30m or 2d")
	force := cmd.Flags().Bool("force", false, "also put a job of a Laravel batch")
	var ids []uint64
	cmd.Args = cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
		ids, err = parseIDs(args)
		return err
	})
	return connected(cmd, func(c *call) error {
		var failures []error
		for _, id := range ids {
			switch newID, tube, err := c.PutAgain(id, client.Again{To: *to, Delay: *delay, Force: *force}); {
			case errors.Is(err, client.ErrInBatch):
				failures = append(failures, fmt.Errorf("job %d: %w, or else --force", id, err))
			case errors.Is(err, client.ErrNoBody):
				failures = append(failures, fmt.Errorf("job %d: %w", id, err))
			case client.IsNotFound(err):
				failures = append(failures, fmt.Errorf("job %d: %w among the finished jobs", id, err))
			case err != nil:
				return errors.Join(append(failures, fmt.Errorf("job %d: %w", id, err))...)
			case c.json:
				fmt.Fprintf(c.out, `{"id":%d,"tube":%q}`+"\n", newID, tube)
			default:
				fmt.Fprintln(c.out, newID)
			}
		}
		return errors.Join(failures...)
	})
}
