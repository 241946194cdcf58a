package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/storage/backup"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the whole queue as it is at one moment (needs beanpole)",
		Long: `Backup takes all jobs with their ids, states, counters and deadlines, and all
pauses and schedules, from a running server or any node of a cluster. Clients go
on meanwhile. FILE is replaced only by a backup that is whole and has been
checked, and - is standard output. Restore makes a data directory of it.

If a job's body cannot be read, the job is saved without it, and the exit
status is 1.`,
		Example: `  beanpole backup queue.backup
  beanpole backup - | gzip -1 > queue.backup.gz`,
		Args: cobra.ExactArgs(1),
	}
	return connected(cmd, func(c *call) error {
		if c.json && c.args[0] == "-" {
			return usageError{errors.New("--json and the backup cannot both go to standard output")}
		}
		var summary backup.Summary
		if err := writeOutput(c, func(out io.Writer) error {
			stream, err := c.Backup()
			if err == nil {
				summary, err = backup.Read(io.TeeReader(stream, out), nil)
			}
			return err
		}); err != nil {
			return err
		}
		if !c.json {
			cmd.PrintErrln("backed up", describeBackup(summary))
		} else if err := json.NewEncoder(c.out).Encode(summary); err != nil {
			return err
		}
		if summary.Damaged > 0 {
			return fmt.Errorf("the backup has no body for %s with damage; the server's log has the ids", countJobs(int(summary.Damaged)))
		}
		return nil
	})
}

func describeBackup(s backup.Summary) string {
	return fmt.Sprintf("%s as of %s", countJobs(int(s.Jobs)), s.Time.UTC().Format(time.RFC3339))
}
