package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/dump"
)

func loadCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "load [FILE]",
		Short: "Add the jobs of a dump, to beanpole or to beanstalkd",
		Long: `Load checks every line of FILE or standard input, and only then puts the jobs.
They get new ids, and join the jobs that the server has.`,
		Example: `  beanpole load jobs.jsonl
  beanpole dump | beanpole load --server 127.0.0.1:11301`,
		Args: cobra.MaximumNArgs(1),
	}, func(c *call) (err error) {
		in := os.Stdin
		if len(c.args) > 0 && c.args[0] != "-" {
			if in, err = os.Open(c.args[0]); err != nil {
				return err
			}
			defer in.Close()
		}
		switch info, err := in.Stat(); {
		case err != nil:
			return err
		case info.IsDir():
			return fmt.Errorf("%s is a directory; want a file that dump wrote", in.Name())
		case info.Mode().IsRegular() && in != os.Stdin:
			return load(c, in)
		}
		// The input is read twice, and may be larger than memory.
		spool, err := os.CreateTemp("", "beanpole-load")
		if err != nil {
			return err
		}
		if os.Remove(spool.Name()) != nil { // at once if possible, so that a kill leaves nothing
			defer os.Remove(spool.Name())
		}
		defer spool.Close()
		if _, err := io.Copy(spool, in); err != nil {
			return fmt.Errorf("%w\nnothing was loaded", err)
		}
		return load(c, spool)
	})
}

func load(c *call, in io.ReadSeeker) error {
	ctx, stop := untilSignal(c.cmd.Context())
	defer stop()
	progress, end := showProgress("checked", "loaded")
	count, err := dump.Load(ctx, c.Session, in, progress)
	if end(); err != nil {
		return err
	}
	return c.report("loaded", count)
}
