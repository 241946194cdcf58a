package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"beanpole/internal/cli/bench"
)

const (
	jobsPerSecond = "jobs/s" // the only unit in which more is better
	manyTubes     = 10_000
	manyWorkers   = 10_000
)

var (
	logged = setup{logged: true}
	timed  = setup{logged: true, flags: []string{"-f50"}} // which is beanstalkd's default
	synced = setup{logged: true, flags: []string{"-f0"}}

	usualLoad = bench.Config{Connections: 64, Pipeline: 1, BodySize: bodySize}
)

var comparisons = section{"compare", "Beside beanstalkd", "Scenario | Unit | beanpole | beanstalkd | Advantage", []measurement{
	throughput("cycle-1", "1 connection", setup{}, bench.Config{Connections: 1, Pipeline: 1, BodySize: bodySize}),
	throughput("cycle-64", "64 connections", setup{}, usualLoad),
	throughput("pipeline", "8 connections, 64 commands a write", setup{}, bench.Config{Connections: 8, Pipeline: 64, BodySize: bodySize}),
	throughput("large", "16 connections, 60 kB bodies", setup{}, bench.Config{Connections: 16, Pipeline: 1, BodySize: 60_000}),
	throughput("defaults", "64 connections, with `-b`, where only beanpole syncs each put", logged, usualLoad),
	throughput("wal", "64 connections, with `-b` and `-f50`", timed, usualLoad),
	throughput("fsync", "64 connections, with `-b` and `-f0`", synced, usualLoad),
	compared("tubes", setup{}, besideTubes, label{"64 connections beside # tubes", manyTubes, jobsPerSecond}),
	throughput("reconnect", "16 producers, a connection for each job", setup{},
		bench.Config{Connections: 16, Pipeline: 1, BodySize: bodySize, Reconnect: true}),
	compared("idle", setup{}, idleMemory, label{"Memory with # waiting workers", manyWorkers, "MiB"}),
	compared("backlog", setup{}, backlogMemory,
		label{"Memory with # jobs", million, "MiB"}, label{"Memory once those are deleted", 0, "MiB"}),
	compared("restart", logged, restartTime, label{"Restart with # jobs, after `kill -9`", million, "ms"}),
}}

// A label names a figure. The size, once scaled, takes the place of # in the text.
type label struct {
	text string
	size int
	unit string
}

func (l *lab) title(text string, size int) string {
	return strings.Replace(text, "#", count(l.scaled(size)), 1)
}

// compared measures both servers, and gives a row for each figure.
func compared(name string, how setup, measure func(context.Context, *server) (figures, error), labels ...label) measurement {
	return measurement{name, func(ctx context.Context, l *lab) (rows []row, err error) {
		medians, err := l.alternate(func(side int) (figures, error) {
			return with(ctx, l, l.programs()[side], how, func(s *server) (figures, error) { return measure(ctx, s) })
		})
		if err != nil {
			return nil, err
		}
		for i, label := range labels {
			ours, theirs := medians[0][i], medians[1][i]
			advantage := ratio(theirs, ours)
			if label.unit == jobsPerSecond {
				advantage = ratio(ours, theirs)
			}
			rows = append(rows, row{l.title(label.text, label.size), label.unit, number(ours), number(theirs), advantage})
		}
		return rows, nil
	}}
}

func (l *lab) programs() [2]string { return [2]string{l.beanpole, l.beanstalkd} }

func throughput(name, text string, how setup, load bench.Config) measurement {
	measure := func(ctx context.Context, s *server) (figures, error) { return s.apply(ctx, load) }
	return compared(name, how, measure, label{text, 0, jobsPerSecond})
}

func (s *server) apply(ctx context.Context, load bench.Config) (figures, error) {
	load.Dial, load.Duration = s.dial, s.duration
	result, err := bench.Run(ctx, load)
	return figures{result.JobsPerSecond}, err
}

func besideTubes(ctx context.Context, s *server) (figures, error) {
	if err := s.addTubes(s.scaled(manyTubes)); err != nil {
		return nil, err
	}
	return s.apply(ctx, usualLoad)
}

func idleMemory(ctx context.Context, s *server) (figures, error) {
	if _, err := s.addWorkers(ctx, s.scaled(manyWorkers)); err != nil {
		return nil, err
	}
	resident, err := s.resident()
	return figures{resident}, err
}

func backlogMemory(ctx context.Context, s *server) (figures, error) {
	jobs := s.scaled(million)
	if err := s.fill(jobs, bodySize, 0); err != nil {
		return nil, err
	}
	full, err := s.resident()
	if err := errors.Join(err, s.deleteEvery(1, jobs)); err != nil {
		return nil, err
	}
	s.settle(ctx)
	emptied, err := s.resident()
	return figures{full, emptied}, err
}

func restartTime(ctx context.Context, s *server) (figures, error) {
	jobs := s.scaled(million)
	if err := s.fill(jobs, bodySize, 0); err != nil {
		return nil, err
	}
	s.kill()
	start := time.Now()
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	err := s.awaitStat(ctx, "current-jobs-ready", jobs)
	return figures{milliseconds(time.Since(start))}, err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
