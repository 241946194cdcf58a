package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

var backlogs = section{"backlogs", "Backlogs larger than memory", "Load | Figure | Value", []measurement{
	backlog{"backlog-memory", 150_000, 4096, []string{"--body-cache", "16MiB", "--max-memory", "96MiB"}}.with(memoryOfBacklog),
	backlog{"backlog-index", 10 * million, 1024, []string{"--body-cache", "32MiB"}}.with(indexOfBacklog),
	backlog{"backlog-cold", 250_000, 4096, []string{"--body-cache", "32MiB"}}.with(coldBacklog(1)),
	backlog{"backlog-scattered", 250_000, 4096, []string{"--body-cache", "32MiB"}}.with(coldBacklog(1000)),
}}

// A backlog is some jobs on a server with a body cache. Each is measured once,
// whatever the number of rounds, since it writes gigabytes.
type backlog struct {
	name       string
	jobs, size int
	flags      []string
}

// A backlogMeasure returns rows of a figure's name and its value.
type backlogMeasure func(context.Context, *server, backlog) ([]row, error)

func (b backlog) with(measure backlogMeasure) measurement {
	return measurement{b.name, func(ctx context.Context, l *lab) ([]row, error) {
		scaled := b
		scaled.jobs = l.scaled(b.jobs)
		rows, err := with(ctx, l, l.beanpole, setup{logged: true, flags: b.flags}, func(s *server) ([]row, error) {
			return measure(ctx, s, scaled)
		})
		if err != nil {
			return nil, err
		}
		load := fmt.Sprintf("`%s`: %s jobs of %s bytes", b.name, count(scaled.jobs), count(b.size))
		for i := range rows {
			rows[i], load = append(row{load}, rows[i]...), ""
		}
		return rows, nil
	}}
}

// put gives each job one of some priorities, at random.
func (b backlog) put(s *server, priorities int) error {
	random, body := rand.New(rand.NewPCG(1, 2)), make([]byte, b.size)
	return s.repeat(b.jobs, func(dst []byte, _ int) []byte {
		return fmt.Appendf(dst, "put %d 0 3600 %d\r\n%s\r\n", random.IntN(priorities), b.size, body)
	}, protocol.Inserted)
}

// workOff reserves and deletes all the jobs, so many at a time, and returns the jobs a second.
func (b backlog) workOff(s *server) (float64, error) {
	var deletes []byte
	note := func(reserved *bench.Answer) error {
		if len(reserved.Body) != b.size {
			return fmt.Errorf("job %d came back with %d bytes", reserved.Number, len(reserved.Body))
		}
		deletes = bench.AppendDelete(deletes, reserved.Number)
		return nil
	}
	start := time.Now()
	for left := b.jobs; left > 0; left -= depth {
		n := min(left, depth)
		deletes = deletes[:0]
		if err := s.control.Exchange(bytes.Repeat([]byte("reserve\r\n"), n), n, note, protocol.Reserved); err != nil {
			return 0, err
		}
		if err := s.control.Exchange(deletes, n, nil, protocol.Deleted); err != nil {
			return 0, err
		}
	}
	return float64(b.jobs) / time.Since(start).Seconds(), nil
}

// restart kills the server, and returns the seconds until it serves all the jobs again.
func (b backlog) restart(ctx context.Context, s *server) (float64, error) {
	s.kill()
	start := time.Now()
	if err := s.start(ctx); err != nil {
		return 0, err
	}
	return time.Since(start).Seconds(), s.awaitStat(ctx, "current-jobs-ready", b.jobs)
}

// compact puts and deletes other jobs, until compaction has copied as many as the backlog has.
func (b backlog) compact(s *server) error {
	const batch = 1000
	put := bench.AppendPut(nil, aDay, make([]byte, b.size))
	for next := b.jobs + 1; ; next += batch {
		err := s.repeat(batch, func(dst []byte, i int) []byte {
			return bench.AppendDelete(append(dst, put...), uint64(next+i))
		}, protocol.Inserted, protocol.Deleted)
		if err != nil {
			return err
		}
		if stats, err := s.control.Stats("stats"); err != nil || stats["binlog-records-migrated"] >= float64(b.jobs) {
			return err
		}
	}
}

func memoryOfBacklog(ctx context.Context, s *server, b backlog) (rows []row, err error) {
	for _, stage := range []struct {
		name string
		run  func() error
	}{
		{"after the puts", func() error { return b.put(s, 1) }},
		{"after compaction", func() error { return b.compact(s) }},
		{"of a restart", func() error { _, err := b.restart(ctx, s); return err }},
		{"after working it off", func() error { _, err := b.workOff(s); return err }},
	} {
		if err := stage.run(); err != nil {
			return nil, err
		}
		peak, err := s.peak()
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{"Peak memory " + stage.name + ", MiB", number(peak)})
	}
	return rows, nil
}

func indexOfBacklog(ctx context.Context, s *server, b backlog) ([]row, error) {
	perJob := func(miB float64) string { return number(miB * (1 << 20) / float64(b.jobs)) }
	if err := b.put(s, 1); err != nil {
		return nil, err
	}
	filled, fillErr := s.peak()
	seconds, restartErr := b.restart(ctx, s)
	cpu, cpuErr := s.cpu()
	restarted, err := s.peak()
	return []row{
		{"Peak memory after the puts, bytes a job", perJob(filled)},
		{"Peak memory of a restart, bytes a job", perJob(restarted)},
		{"A restart, seconds", number(seconds)},
		{"Its CPU, seconds", number(cpu)},
	}, errors.Join(fillErr, restartErr, cpuErr, err)
}

// coldBacklog works off a backlog whose files the system has forgotten. With several
// priorities, the order of service is not that of the log.
func coldBacklog(priorities int) backlogMeasure {
	return func(ctx context.Context, s *server, b backlog) ([]row, error) {
		if err := b.put(s, priorities); err != nil {
			return nil, err
		}
		sequential, err := sequentialSpeed(ctx, s.log)
		if err := errors.Join(err, dropFromPageCache(ctx, s.log)); err != nil {
			return nil, err
		}
		before, cpuErr := s.cpu()
		rate, workErr := b.workOff(s)
		after, err := s.cpu()
		return []row{
			{"Jobs a second", number(rate)},
			{"Their bodies, MB a second", number(rate * float64(b.size) / 1e6)},
			{"Reading the same files in order, MB a second", number(sequential / 1e6)},
			{"CPU a job, µs", number((after - before) * 1e6 / float64(b.jobs))},
			{"Read from the disk, bytes a job", number(s.readFromDisk() / float64(b.jobs))},
		}, errors.Join(cpuErr, workErr, err)
	}
}
