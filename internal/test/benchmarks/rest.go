package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

var rest = section{"rest", "At rest", "With a log, a delayed job and 100 waiting workers | beanpole | beanstalkd",
	[]measurement{{"idle-cpu", compareRest}}}

func compareRest(ctx context.Context, l *lab) ([]row, error) {
	medians, err := l.alternate(func(side int) (figures, error) {
		return with(ctx, l, l.programs()[side], logged, func(s *server) (figures, error) { return s.atRest(ctx) })
	})
	if err != nil {
		return nil, err
	}
	ours, theirs := medians[0], medians[1]
	return []row{
		{"CPU, µs a second", number(ours[0]), number(theirs[0])},
		{"Wake-ups a second", number(ours[1]), number(theirs[1])},
	}, nil
}

func (s *server) atRest(ctx context.Context) (figures, error) {
	if err := s.fill(1, bodySize, aDay); err != nil {
		return nil, err
	}
	if _, err := s.addWorkers(ctx, 100); err != nil {
		return nil, err
	}
	s.settle(ctx)
	cpuBefore, runsBefore, err := s.scheduled()
	if err != nil {
		return nil, err
	}
	pause(ctx, s.duration)
	cpu, runs, err := s.scheduled()
	seconds := s.duration.Seconds()
	return figures{(cpu - cpuBefore) / 1000 / seconds, (runs - runsBefore) / seconds}, err
}

// scheduled returns for how many nanoseconds the server's threads have run, and
// how often. It asks the kernel, since asking the server would wake it.
func (s *server) scheduled() (nanoseconds, runs float64, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.process.Pid))
	for _, path := range threads {
		text, err := os.ReadFile(path)
		if err != nil {
			return 0, 0, err
		}
		var ran, waited, times float64
		if _, err := fmt.Sscan(string(text), &ran, &waited, &times); err != nil {
			return 0, 0, fmt.Errorf("%s: %w", path, err)
		}
		nanoseconds, runs = nanoseconds+ran, runs+times
	}
	if runs == 0 {
		return 0, 0, fmt.Errorf("the kernel has no scheduling statistics for process %d", s.process.Pid)
	}
	return nanoseconds, runs, nil
}
