package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"beanpole/internal/bench"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure how fast a server puts, reserves and deletes jobs",
		Long: `Bench loads any server of the beanstalk protocol, checks its replies, and prints
jobs per second and percentiles of the round trip. It works in a tube of its own,
which it leaves empty, also after Ctrl-C. Progress goes to standard error.`,
		Example: `  beanpole bench --connections 64
  beanpole bench --server unix:/run/beanpole.sock --pipeline 64 --json`,
		Args: cobra.NoArgs,
	}
	var config bench.Config
	flags := cmd.Flags()
	server := serverFlag(cmd)
	flags.IntVarP(&config.Connections, "connections", "c", 16, "run `N` connections at once")
	flags.IntVarP(&config.BodySize, "body-size", "s", 256, "put bodies of so many `BYTES`")
	flags.IntVarP(&config.Pipeline, "pipeline", "P", 1, "send `N` commands in each write")
	flags.DurationVarP(&config.Duration, "duration", "d", 10*time.Second, "run for this `TIME`, such as 30s or 5m")
	flags.BoolVar(&config.Reconnect, "reconnect", false, "make each put on a new connection, as a web request does")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	quiet := flags.BoolP("quiet", "q", false, "show no progress")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := config.Check(); err != nil {
			return usageError{err}
		}
		config.Dial = server.dial
		if !*quiet {
			config.Progress = func(elapsed time.Duration, jobs uint64) {
				cmd.PrintErrf("%s of %s: %s jobs\n", elapsed.Round(time.Second), config.Duration, humanize.Comma(int64(jobs)))
			}
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

		result, err := bench.Run(ctx, config)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), result)
		return err
	}
	return cmd
}
