package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"beanpole/internal/storage/datadir"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE DIR",
		Short: "Make a data directory from a backup",
		Long: `Restore writes the queue of a backup into DIR, which must be empty or missing. A
server, or the first node of a new cluster, starts from that. FILE may be - for
standard input. If it is cut short or damaged, DIR is left as it was.

Jobs keep their ids. New jobs get ids far above those, so that none gets an id
that the old server gave out after the backup.`,
		Example: `  beanpole restore queue.backup /var/lib/beanpole
  gunzip < queue.backup.gz | beanpole restore - /var/lib/beanpole`,
		Args: cobra.ExactArgs(2),
	}
	nextID := cmd.Flags().Uint64("next-id", 0, "give the next job the id `N`, which must be above all that the old server gave out")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		file, name := os.Stdin, "standard input"
		if args[0] != "-" {
			var err error
			if file, err = os.Open(args[0]); err != nil {
				return err
			}
			defer file.Close()
			name = args[0]
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		restored, err := datadir.Restore(untilDone(ctx, file), args[1], *nextID)
		if err != nil {
			return fmt.Errorf("cannot restore %s: %w", name, cmp.Or(context.Cause(ctx), err))
		}
		cmd.PrintErrf("restored %s; the next id is %d\n", describeBackup(restored.Summary), restored.NextID)
		if restored.Damaged > 0 {
			cmd.PrintErrf("the backup has no body for %s with damage\n", countJobs(int(restored.Damaged)))
		}
		return nil
	}
	return cmd
}

// untilDone returns a reader that fails when the context ends, even if it waits for a pipe.
func untilDone(ctx context.Context, from io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	return r
}
