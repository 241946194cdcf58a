package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/units"
)

// Arguments are checked before a command connects, so a typing mistake changes nothing.

// A checked is a flag that a function parses.
type checked[T any] struct {
	value *T
	parse func(string) (T, error)
}

func (c checked[T]) String() string { return fmt.Sprint(*c.value) }
func (c checked[T]) Type() string   { return "value" }

func (c checked[T]) Set(text string) (err error) {
	*c.value, err = c.parse(text)
	return err
}

func checkedFlag[T any](cmd *cobra.Command, name string, initial T, parse func(string) (T, error), usage string) *T {
	cmd.Flags().Var(checked[T]{&initial, parse}, name, usage)
	return &initial
}

// between is decimal only: pflag's own integers would read 010 as eight.
func between(least, most uint32) func(string) (uint32, error) {
	return func(text string) (uint32, error) {
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil || uint32(n) < least || uint32(n) > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return uint32(n), nil
	}
}

// parseDuration is units.ParseSeconds with fractions of a second.
func parseDuration(text string) (time.Duration, error) {
	if n, err := units.ParseSeconds(text); err == nil {
		return time.Duration(n) * time.Second, nil
	}
	d, err := units.ParseDuration(text)
	if err != nil {
		return 0, errors.New("want a time, as in 30, 5m or 500ms")
	}
	return d, nil
}

// parseInt leaves the range to its caller.
func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return n, nil
}

// parseSize leaves the range to its caller.
func parseSize(text string) (int, error) {
	n, ok := units.ParseSize(text)
	if !ok {
		return 0, errors.New("want a size, such as 256 or 4KiB")
	}
	return int(min(n, math.MaxInt)), nil
}

func oneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("want one of %s", strings.Join(words, ", "))
		}
		return text, nil
	}
}

var parseUnreserved = oneOf("ready", "delayed", "buried")

func parseTube(name string) (string, error) { return name, client.CheckTube(name) }

func tubeArgs(_ *cobra.Command, names []string) error {
	for _, name := range names {
		if err := client.CheckTube(name); err != nil {
			return err
		}
	}
	return nil
}

// tubeAnd accepts a tube, and up to so many more arguments.
func tubeAnd(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if n := len(args) - 1; n < 0 || n > most {
			return fmt.Errorf("got %d arguments, want %s", len(args), cmd.Use)
		}
		return client.CheckTube(args[0])
	}
}

func parseIDs(args []string) (ids []uint64, err error) {
	for _, arg := range args {
		id, err := strconv.ParseUint(arg, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is no job id: want a whole number from 1 to %d", arg, uint64(math.MaxUint64))
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// A target is some jobs by id, or a tube. A tube may be named like a number,
// so it is always given by a flag.
type target struct {
	ids  []uint64
	tube *string
}

// targetArgs has a command take ids, or else --tube and the flags that go with it.
func targetArgs(cmd *cobra.Command, usage string, tubeFlags ...string) *target {
	t := &target{tube: checkedFlag(cmd, "tube", "", parseTube, usage)}
	cmd.Args = func(_ *cobra.Command, args []string) (err error) {
		if (len(args) == 0) == (*t.tube == "") {
			return errors.New("want either a job's id or --tube")
		}
		if i := slices.IndexFunc(tubeFlags, cmd.Flags().Changed); i >= 0 && *t.tube == "" {
			return fmt.Errorf("--%s goes with --tube, not with an id", tubeFlags[i])
		}
		if t.ids, err = parseIDs(args); err != nil {
			return fmt.Errorf("%w; for a tube, use --tube", err)
		}
		return nil
	}
	return t
}
