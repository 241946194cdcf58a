package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/supervisor"
	"beanpole/internal/config/units"
	"beanpole/internal/sys/logging"
)

const mostWorkers = 4096

func superviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "supervise [flags] TUBE... -- COMMAND [ARG...]",
		Short: "Run as many copies of a worker as the jobs need",
		Long: `Supervise keeps copies of COMMAND running, one for each job of the tubes that is
reserved or could be served now. COMMAND is a worker that reserves its own jobs.
Supervisors of the same tubes share the need. For a cluster, give --server several
addresses, separated by commas.

A worker is stopped by SIGTERM, and may finish its job. If it stays on without a
job, it is killed. SIGHUP replaces the workers in turn. SIGTERM or SIGINT stops them
all, and a second one kills them. If the supervisor itself is killed, so are its
workers.`,
		Example: `  beanpole supervise default mail --max 20 -- php artisan queue:work --queue=default,mail
  beanpole supervise async --min 1 -- php bin/console messenger:consume async`,
		Args: tubesAndCommand,
	}
	cmd.Flags().SortFlags = false
	least := checkedFlag(cmd, "min", 0, between(0, mostWorkers), "keep at least `N` workers")
	most := checkedFlag(cmd, "max", 4, between(1, mostWorkers), "run at most `N` workers")
	cooldown := checkedFlag(cmd, "cooldown", 30, units.ParseSeconds, "keep a worker for this `TIME` after it was last needed")
	killAfter := checkedFlag(cmd, "kill-after", 60, units.ParseSeconds, "kill a worker that has held no job for this `TIME` since its SIGTERM")
	jsonLog := cmd.Flags().Bool("json", false, "write the log as JSON")
	server := serverFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *least > *most {
			return usageError{fmt.Errorf("--min %d is more than --max %d", *least, *most)}
		}
		if *killAfter == 0 {
			return usageError{errors.New("--kill-after must be at least a second, since a worker needs time to exit")}
		}
		program, err := os.Executable()
		if err != nil {
			return err
		}
		dash := cmd.ArgsLenAtDash()
		settings := supervisor.Settings{
			Tubes: slices.Compact(slices.Sorted(slices.Values(args[:dash]))), Command: args[dash:],
			KillAfter: time.Duration(*killAfter) * time.Second,
			Limits:    supervisor.Limits{Min: int(*least), Max: int(*most), Cooldown: time.Duration(*cooldown) * time.Second},
			Log:       logging.New(*jsonLog, 0), WatchdogCommand: []string{program, watchdogName},
		}
		for address := range strings.SplitSeq(server.address, ",") {
			node := &remote{strings.TrimSpace(address), server.tls}
			if _, err := node.route(); err != nil {
				return err
			}
			settings.Servers = append(settings.Servers, node.dial)
		}
		return supervisor.Run(cmd.Context(), &settings)
	}
	return cmd
}
