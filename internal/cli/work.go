package cli

import (
	"context"
	"errors"
	"math"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/child"
	"beanpole/internal/cli/worker"
	"beanpole/internal/config/units"
	"beanpole/internal/sys/logging"
)

func workCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "work [flags] TUBE... -- COMMAND [ARG...]",
		Short: "Run a command for each job",
		Long: `Work runs COMMAND for each job, with no shell and with the body on standard input.
If it exits 0 the job is deleted. Otherwise the job is released, and after its last
try buried. BEANPOLE_JOB_ID, BEANPOLE_TUBE and BEANPOLE_ATTEMPT describe the job.
The history gets the exit status and the end of standard error of a failure.

On SIGTERM, SIGINT or SIGHUP the running commands are finished. A second signal kills
them, and gives their jobs back. If the worker itself is killed, so are its commands.`,
		Example: `  beanpole work emails --concurrency 4 -- php send.php
  beanpole work reports --until-empty -- ./report.sh`,
		Args: tubesAndCommand,
	}
	cmd.Flags().SortFlags = false
	concurrency := checkedFlag(cmd, "concurrency", 1, between(1, 1024), "run up to `N` commands at once")
	tries := checkedFlag(cmd, "tries", 3, between(0, math.MaxUint16), "bury a job that has failed `N` times; 0 never buries")
	delay := checkedFlag(cmd, "delay", 10, units.ParseSeconds, "the `TIME` before a failed job is ready again, as in 90, 1h30m or 2d")
	untilEmpty := cmd.Flags().Bool("until-empty", false, "exit when no job is ready")
	jsonLog := cmd.Flags().Bool("json", false, "write the log as JSON")
	server := serverFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if _, err := server.route(); err != nil { // or the worker would retry for ever
			return err
		}
		program, err := os.Executable()
		if err != nil {
			return err
		}
		dash := cmd.ArgsLenAtDash()
		return runWorker(cmd.Context(), &worker.Worker{
			Dial: server.dial, Tubes: args[:dash], Command: args[dash:],
			Concurrency: int(*concurrency), Tries: int(*tries), Delay: time.Duration(*delay) * time.Second,
			UntilEmpty: *untilEmpty, Log: logging.New(*jsonLog, 0), WatchdogCommand: []string{program, watchdogName},
		})
	}
	return cmd
}

func tubesAndCommand(cmd *cobra.Command, args []string) error {
	dash := cmd.ArgsLenAtDash()
	if dash < 1 || dash == len(args) {
		return errors.New("want one or more tubes, then --, then the command")
	}
	return tubeArgs(cmd, args[:dash])
}

const watchdogName = "work-watchdog"

// watchdogCommand is for work and supervise to start, and not for users.
func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: watchdogName, Hidden: true, Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { child.RunWatchdog(cmd.InOrStdin()) },
	}
}

func runWorker(ctx context.Context, w *worker.Worker) error {
	abort, kill := context.WithCancel(ctx)
	defer kill()
	stop, finish := context.WithCancel(abort)
	defer finish()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		finish()
		w.Log.Info().Msg("finishing the running jobs; another signal kills them")
		<-signals
		kill()
		signal.Stop(signals)
	}()
	if err := w.Run(stop, abort); err != nil || abort.Err() == nil {
		return err
	}
	return errors.New("aborted by a second signal")
}
