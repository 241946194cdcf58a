package main

import (
	"context"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

var modes = section{"modes", "What each mode costs", "Mode | Jobs/s | Without it | Ratio | CPU a job, µs | Without it", []measurement{
	mode{"tls", "TLS", usual, setup{}, setup{secure: true}}.measurement(),
	mode{"groups", "Groups, on a framework's load", framework, logged, setup{logged: true, config: policy(`group_by = "data.command.tenantId"`)}}.measurement(),
	mode{"history", "History, on a framework's load", framework, setup{logged: true, flags: []string{"--history-size", "0"}}, logged}.measurement(),
	mode{"body-cache", "The body cache, while workers keep up", framework, setup{logged: true, flags: []string{"--body-cache", "0"}}, logged}.measurement(),
	mode{"synced-puts", "Syncing each put, on a framework's load", framework, timed, logged}.measurement(),
	mode{"lone-producer", "Syncing each put, for a lone producer", loneProducer, timed, logged}.measurement(),
	{"nodes", nodesBesideOne},
}}

func policy(keys string) string { return "[[tube]]\nmatch = '*'\n" + keys }

// A load runs for the lab's duration, and returns the number of jobs and the seconds.
type load func(context.Context, *server) (jobs, seconds float64, err error)

func usual(ctx context.Context, s *server) (jobs, seconds float64, err error) {
	config := usualLoad
	config.Dial, config.Duration = s.dialClient, s.duration
	result, err := bench.Run(ctx, config)
	return float64(result.Jobs), float64(result.Jobs) / result.JobsPerSecond, err
}

// loneProducer sends what Laravel does for a dispatch, on one connection.
func loneProducer(_ context.Context, s *server) (jobs, seconds float64, err error) {
	put, start := bench.AppendPut(nil, 0, laravelPayload(0)), time.Now()
	for ; err == nil && time.Since(start) < s.duration; jobs++ {
		if _, err = s.control.Do("use default", protocol.Using); err == nil {
			err = s.control.Exchange(put, 1, nil, protocol.Inserted)
		}
	}
	return jobs, time.Since(start).Seconds(), err
}

// A mode compares beanpole with itself.
type mode struct {
	name, text    string
	load          load
	without, with setup
}

func (m mode) measurement() measurement {
	return measurement{m.name, func(ctx context.Context, l *lab) ([]row, error) {
		return l.compareModes(m.text, func(side int) (figures, error) {
			return with(ctx, l, l.beanpole, [...]setup{m.with, m.without}[side], func(s *server) (figures, error) {
				return speedAndCost(ctx, m.load, s)
			})
		})
	}}
}

func nodesBesideOne(ctx context.Context, l *lab) ([]row, error) {
	return l.compareModes("The leader of three nodes, beside one server with `-f0`", func(side int) (figures, error) {
		if side == 1 {
			return with(ctx, l, l.beanpole, synced, func(s *server) (figures, error) { return speedAndCost(ctx, usual, s) })
		}
		return withCluster(ctx, l, func(nodes []*server) (figures, error) { return speedAndCost(ctx, usual, nodes...) })
	})
}

func (l *lab) compareModes(text string, measure func(side int) (figures, error)) ([]row, error) {
	medians, err := l.alternate(measure)
	if err != nil {
		return nil, err
	}
	on, off := medians[0], medians[1]
	return []row{{text, number(on[0]), number(off[0]), ratio(on[0], off[0]), number(on[1]), number(off[1])}}, nil
}

// speedAndCost loads the first server, and returns the jobs a second and the microseconds
// of CPU that all the servers have spent on each.
func speedAndCost(ctx context.Context, apply load, servers ...*server) (figures, error) {
	before, err := totalCPU(servers)
	if err != nil {
		return nil, err
	}
	jobs, seconds, err := apply(ctx, servers[0])
	if err != nil {
		return nil, err
	}
	after, err := totalCPU(servers)
	return figures{jobs / seconds, (after - before) * 1e6 / jobs}, err
}

func totalCPU(servers []*server) (total float64, err error) {
	for _, s := range servers {
		seconds, err := s.cpu()
		if err != nil {
			return 0, err
		}
		total += seconds
	}
	return total, nil
}
