package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const backupJobs = 100_000

var tools = section{"tools", "The command line", "Task | Seconds | Beside that", []measurement{
	{"backup", backup},
	{"cluster-backup", clusterBackup},
	listing("list-tubes", "`tubes`, with # tubes", 100_000, (*server).addTubes, "tubes"),
	listing("list-jobs", "`jobs --limit 0`, with # jobs", million, func(s *server, n int) error { return s.fill(n, bodySize, 0) },
		"jobs", "default", "--limit", "0"),
}}

// runTool runs a subcommand against the server, and returns its seconds and its peak of memory in MiB.
func (s *server) runTool(ctx context.Context, args ...string) (seconds, peak float64, err error) {
	var complaint strings.Builder
	cmd, start := exec.CommandContext(ctx, s.beanpole, append(args, "--server", s.address)...), time.Now()
	cmd.Stderr = &complaint
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	// The peak that wait reports is at least that of this process, from which the tool was forked.
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-ticks:
			now, _ := procMiB(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "VmHWM") // it may just have ended
			peak = max(peak, now)
		case err := <-exited:
			if err != nil {
				err = fmt.Errorf("%s: %w: %s", args[0], err, &complaint)
			}
			return time.Since(start).Seconds(), peak, err
		}
	}
}

// copyJobs returns the seconds of filling a server, of dumping its jobs, and of loading them again.
func copyJobs(ctx context.Context, s *server) (figures, error) {
	path, err := s.writeFile(nil)
	if err != nil {
		return nil, err
	}
	jobs, start := s.scaled(backupJobs), time.Now()
	if err := s.fillWith(jobs, []byte(strings.Repeat("x", bodySize)), 0); err != nil {
		return nil, err
	}
	filling := time.Since(start).Seconds()
	dumping, _, err := s.runTool(ctx, "dump", path)
	if err != nil {
		return nil, err
	}
	loading, _, err := s.runTool(ctx, "load", path)
	if err != nil {
		return nil, err
	}
	return figures{filling, dumping, loading}, s.awaitStat(ctx, "current-jobs-ready", 2*jobs)
}

func backup(ctx context.Context, l *lab) ([]row, error) {
	f, err := l.repeatRounds(func() (figures, error) {
		return with(ctx, l, l.beanpole, logged, func(s *server) (figures, error) { return copyJobs(ctx, s) })
	})
	if err != nil {
		return nil, err
	}
	both := f[1] + f[2]
	return []row{{l.title("`dump`, then `load`, of # jobs", backupJobs), number(both), ratio(both, f[0]) + " as long as their pipelined puts"}}, nil
}

func clusterBackup(ctx context.Context, l *lab) ([]row, error) {
	f, err := l.repeatRounds(func() (figures, error) {
		return withCluster(ctx, l, func(nodes []*server) (figures, error) { return copyJobs(ctx, nodes[0]) })
	})
	if err != nil {
		return nil, err
	}
	rate := func(seconds float64) string {
		return number(float64(l.scaled(backupJobs))/seconds) + " " + jobsPerSecond
	}
	return []row{
		{l.title("`dump` of # jobs from three nodes", backupJobs), number(f[1]), rate(f[1])},
		{"`load` of those into three nodes", number(f[2]), rate(f[2])},
	}, nil
}

func listing(name, text string, size int, prepare func(*server, int) error, args ...string) measurement {
	return measurement{name, func(ctx context.Context, l *lab) ([]row, error) {
		f, err := with(ctx, l, l.beanpole, setup{}, func(s *server) (figures, error) {
			if err := prepare(s, l.scaled(size)); err != nil {
				return nil, err
			}
			return l.repeatRounds(func() (figures, error) {
				seconds, peak, err := s.runTool(ctx, args...)
				return figures{seconds, peak}, err
			})
		})
		if err != nil {
			return nil, err
		}
		return []row{{l.title(text, size), number(f[0]), number(f[1]) + " MiB of memory"}}, nil
	}}
}
