// Benchmarks measures beanpole beside beanstalkd, as it grows, during long tasks
// and as a cluster, and prints Markdown. It needs Linux. scripts/compare builds
// and runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// A lab holds the settings that all measurements share.
type lab struct {
	beanpole, beanstalkd string // programs
	dir                  string // for the servers' logs
	source               string // the project's root

	rounds          int
	duration, churn time.Duration
	scale           float64
	logged          bool

	out, progress io.Writer
}

// scaled returns a number of jobs, tubes or connections at the lab's scale.
func (l *lab) scaled(n int) int { return max(1, int(float64(n)*l.scale)) }

// A section is a table of measurements.
type section struct {
	name, title, header string
	measurements        []measurement
}

// A measurement gives some rows of its section's table.
type measurement struct {
	name string
	run  func(context.Context, *lab) ([]row, error)
}

type row []string

var sections = []section{comparisons, growth, stalls, churn, backlogs, rest, clustered, modes, tools}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	l := &lab{out: out, progress: progress}
	flags := pflag.NewFlagSet("compare", pflag.ContinueOnError)
	flags.StringVar(&l.beanpole, "beanpole", "beanpole", "the `PROGRAM` to measure")
	flags.StringVar(&l.beanstalkd, "beanstalkd", "beanstalkd", "the `PROGRAM` to compare it with")
	flags.StringVar(&l.dir, "dir", "/var/tmp", "keep the servers' logs under `DIR`, which should be on a real disk")
	flags.StringVar(&l.source, "source", ".", "find PHP and the Laravel application in the project at `DIR`")
	flags.IntVar(&l.rounds, "rounds", 5, "repeat each measurement `N` times")
	flags.DurationVar(&l.duration, "duration", 3*time.Second, "the length of a timed round")
	flags.DurationVar(&l.churn, "churn", 10*time.Minute, "the length of the churn")
	flags.Float64Var(&l.scale, "scale", 1, "multiply the numbers of jobs, tubes and idle connections by `X`")
	flags.BoolVar(&l.logged, "log", false, "give the servers -b in growth, stalls and churn too")
	flags.Usage = func() { usage(progress, flags) }
	if err := flags.Parse(args); err != nil {
		return err
	}
	if l.rounds < 1 || l.duration <= 0 || l.churn <= 0 || !(l.scale > 0 && l.scale <= 100) {
		return errors.New("--rounds, --duration, --churn and --scale must be over zero, and --scale at most 100")
	}
	chosen, err := choose(flags.Args())
	if err != nil {
		return err
	}
	if err := l.describe(ctx); err != nil {
		return err
	}
	var failures []error
	for _, s := range chosen {
		fmt.Fprintf(out, "\n### %s\n\n| %s |\n|%s\n", s.title, s.header, strings.Repeat("---|", strings.Count(s.header, "|")+1))
		for _, m := range s.measurements {
			fmt.Fprintf(progress, "measuring %s\n", m.name)
			rows, err := m.run(ctx, l)
			if ctx.Err() != nil {
				return errors.New("interrupted")
			} else if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
			}
			for _, r := range rows {
				fmt.Fprintf(out, "| %s |\n", strings.Join(r, " | "))
			}
		}
	}
	return errors.Join(failures...)
}

// choose returns the named sections and measurements, in their usual order.
func choose(names []string) (chosen []section, err error) {
	if len(names) == 0 {
		names = []string{comparisons.name}
	}
	known := []string{"all"}
	for _, s := range sections {
		known = append(known, s.name)
		whole := slices.Contains(names, "all") || slices.Contains(names, s.name)
		s.measurements = slices.DeleteFunc(slices.Clone(s.measurements), func(m measurement) bool {
			known = append(known, m.name)
			return !whole && !slices.Contains(names, m.name)
		})
		if len(s.measurements) > 0 {
			chosen = append(chosen, s)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no measurement is named %q; --help lists them", name)
		}
	}
	return chosen, nil
}

func usage(w io.Writer, flags *pflag.FlagSet) {
	fmt.Fprintf(w, "Usage: scripts/compare [FLAGS] [NAME...]\n\n%s\n", flags.FlagUsages())
	fmt.Fprintf(w, "A name is all, a section or a measurement. The default is %s.\n", comparisons.name)
	for _, s := range sections {
		fmt.Fprintf(w, "  %-9s", s.name+":")
		for _, m := range s.measurements {
			fmt.Fprint(w, " ", m.name)
		}
		fmt.Fprintln(w)
	}
}
