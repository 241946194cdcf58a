package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
)

func repairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "repair DIR",
		Short: "Save what is intact in a damaged data directory",
		Long: `Repair writes a new log from every intact record of a damaged log, or of
beanstalkd's binlog, and says what was lost. The original files are kept in a
subfolder. No server may be running on the directory.`,
		Example: "  beanpole repair /var/lib/beanpole",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			lock, err := disk.Dir(dir).Lock()
			if err != nil {
				return fmt.Errorf("cannot repair %s: %w", dir, err)
			}
			defer func() { _ = lock.Close() }()
			report, err := datadir.Repair(cmd.Context(), dir)
			if err != nil {
				return fmt.Errorf("cannot repair %s: %w", dir, err)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report)
			return err
		},
	}
}
