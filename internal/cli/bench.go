package cli

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"beanpole/internal/cli/bench"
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
	config := bench.Config{Connections: 16, BodySize: 256, Pipeline: 1, Duration: 10 * time.Second}
	flags := cmd.Flags()
	server := serverFlag(cmd)
	flags.VarP(checked[int]{&config.Connections, parseInt}, "connections", "c", "run `N` connections at once")
	flags.VarP(checked[int]{&config.BodySize, parseSize}, "body-size", "s", "put bodies of this `SIZE`, such as 256 or 4KiB")
	flags.VarP(checked[int]{&config.Pipeline, parseInt}, "pipeline", "P", "send `N` commands in each write")
	flags.VarP(checked[time.Duration]{&config.Duration, parseDuration}, "duration", "d", "run for this `TIME`, as in 30, 5m or 500ms")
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
		ctx, stop := untilSignal(cmd.Context())
		defer stop()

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
