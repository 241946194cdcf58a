package cli

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"beanpole/internal/config/options"
	"beanpole/internal/daemon"
	"beanpole/internal/daemon/handover"
	"beanpole/internal/sys/logging"
)

func serveCommand() *cobra.Command {
	o, showVersion := options.Defaults(), false
	cmd := &cobra.Command{
		Use:   "beanpole",
		Short: "A work-queue server that replaces beanstalkd",
		Long: `Without a command, beanpole serves the beanstalk protocol. Each of the server's flags
has a variable, such as BEANPOLE_MAX_JOB_SIZE for --max-job-size. The flag wins.`,
		Example: `  beanpole                      serve on port 11300, and keep the jobs in ~/.local/state/beanpole
  beanpole -l 127.0.0.1 -b data serve on loopback, and keep the jobs in ./data`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if showVersion {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), "beanpole", version())
				return err
			}
			if err := o.Complete(cmd.Flags(), os.Args[0]); err != nil {
				return usageError{err}
			}
			if asked, err := handover.Asked(); asked {
				return confirmTakeover(cmd, o, err)
			}
			log := logging.New(o.JSONLog, o.Verbosity)
			for _, warning := range o.Warnings {
				log.Warn().Msg(warning)
			}
			if err := daemon.Run(o, version(), log); err != nil {
				log.Error().Err(err).Msg("exiting")
				return loggedError{err}
			}
			return nil
		},
	}
	o.Register(cmd.Flags())
	cmd.Flags().BoolVarP(&showVersion, "version", "v", false, "print the version")
	return cmd
}

// version is the one that the Go toolchain derived from the checkout.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "devel"
}
