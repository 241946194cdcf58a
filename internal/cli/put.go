package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/dump"
	"beanpole/internal/config/units"
)

func putCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "put TUBE [BODY]",
		Short: "Add a job, and print its id",
		Long:  "Put adds a job. Without BODY, the body is all of standard input, byte for byte.",
		Example: `  beanpole put emails '{"to":"ada"}' --delay 10m
  beanpole put images < photo.jpg
  find . -name '*.jpg' | beanpole put resize --lines`,
	}
	priority := checkedFlag(cmd, "priority", dump.DefaultPriority, between(0, math.MaxUint32), "the priority `N`; lower goes first")
	delay := checkedFlag(cmd, "delay", 0, units.ParseSeconds, "the `TIME` before the job is ready, as in 90, 1h30m or 2d")
	ttr := checkedFlag(cmd, "ttr", dump.DefaultTTR, units.ParseSeconds, "the `TIME` that a worker has for it")
	lines := cmd.Flags().Bool("lines", false, "make a job of each line of standard input that is not empty")
	cmd.Args = cobra.MatchAll(tubeAnd(1), func(_ *cobra.Command, args []string) error {
		if *lines && len(args) > 1 {
			return errors.New("want BODY or --lines, not both")
		}
		return nil
	})
	return connected(cmd, func(c *call) error {
		limit, err := c.MaxJobSize()
		if err != nil {
			return err
		}
		if err := c.Use(c.args[0]); err != nil {
			return err
		}
		put := func(body []byte) error {
			if len(body) > limit {
				return tooBig(limit)
			}
			id, err := c.Put(body, *priority, *delay, *ttr)
			if err != nil {
				return err
			}
			format := "%d\n"
			if c.json {
				format = `{"id":%d}` + "\n"
			}
			fmt.Fprintf(c.out, format, id)
			return c.out.Flush()
		}
		switch {
		case *lines:
			return putLines(cmd.InOrStdin(), limit, put)
		case len(c.args) > 1:
			return put([]byte(c.args[1]))
		}
		body, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), int64(limit)+1))
		if err != nil {
			return err
		}
		return put(body)
	})
}

func tooBig(limit int) error {
	return fmt.Errorf("the body is over the %d bytes that the server takes; raise its -z", limit)
}

func putLines(in io.Reader, limit int, put func([]byte) error) (err error) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, limit+len("\r\n"))
	number := 1
	for ; lines.Scan(); number++ {
		if line := lines.Bytes(); len(line) > 0 {
			if err = put(line); err != nil {
				break
			}
		}
	}
	if err == nil {
		err = lines.Err()
	}
	if errors.Is(err, bufio.ErrTooLong) {
		err = tooBig(limit)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w\nthe lines before it were put", number, err)
	}
	return nil
}
