package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

var growth = section{"growth", "Growth", "With | Usual size | CPU a command, µs | At 10 times | Ratio | Memory, MiB | At 10 times", []measurement{
	grown("grow-jobs", "Waiting jobs", million, withJobs),
	grown("grow-tubes", "Tubes", manyTubes, withTubes),
	grown("grow-workers", "Blocked workers", 1000, withWorkers),
	grown("grow-watches", "Tubes watched by a busy worker", 100, withWatches),
	grown("grow-waits", "Tubes watched by each of 50 workers that wait", 100, withWaitingWatchers),
	grown("grow-holds", "Reservations held by the client", 1000, withHolds),
}}

// depth is enough pipelining for system calls not to hide a command's own cost.
const depth = 64

// A step takes some jobs through put, reserve and delete.
type step func() (jobs int, err error)

// A grower brings a server to a size, and returns the step to time there.
type grower func(ctx context.Context, s *server, size int) (step, error)

func grown(name, text string, usual int, grow grower) measurement {
	return measurement{name, func(ctx context.Context, l *lab) ([]row, error) {
		sizes := [2]int{l.scaled(usual), 10 * l.scaled(usual)}
		medians, err := l.alternate(func(side int) (figures, error) {
			return with(ctx, l, l.beanpole, setup{logged: l.logged}, func(s *server) (figures, error) {
				next, err := grow(ctx, s, sizes[side])
				if err != nil {
					return nil, err
				}
				return s.cost(next)
			})
		})
		if err != nil {
			return nil, err
		}
		small, large := medians[0], medians[1]
		return []row{{
			text, count(sizes[0]), number(small[0]), number(large[0]), ratio(large[0], small[0]), number(small[1]), number(large[1]),
		}}, nil
	}}
}

// cost returns the server's microseconds of CPU for a command, and its memory.
func (s *server) cost(next step) (figures, error) {
	before, err := s.cpu()
	commands := 0
	for end := time.Now().Add(s.duration); err == nil && (commands == 0 || time.Now().Before(end)); {
		var jobs int
		jobs, err = next()
		commands += 3 * jobs
	}
	if err != nil {
		return nil, err
	}
	after, cpuErr := s.cpu()
	resident, err := s.resident()
	return figures{(after - before) * 1e6 / float64(commands), resident}, errors.Join(cpuErr, err)
}

// deletions are the commands that delete the jobs of some replies.
type deletions []byte

func (d *deletions) add(reserved *bench.Answer) error {
	if len(reserved.Body) != bodySize {
		return fmt.Errorf("job %d came back with %d bytes", reserved.Number, len(reserved.Body))
	}
	*d = bench.AppendDelete(*d, reserved.Number)
	return nil
}

// cycle is the step in which one connection does everything.
func cycle(c *bench.Conn) step {
	puts, reserves := bytes.Repeat(bench.AppendPut(nil, 0, body), depth), bytes.Repeat([]byte("reserve\r\n"), depth)
	var deletes deletions
	return func() (int, error) {
		deletes = deletes[:0]
		if err := c.Exchange(puts, depth, nil, protocol.Inserted); err != nil {
			return 0, err
		}
		if err := c.Exchange(reserves, depth, deletes.add, protocol.Reserved); err != nil {
			return 0, err
		}
		return depth, c.Exchange(deletes, depth, nil, protocol.Deleted)
	}
}

// serveWaiter is the step in which a job goes to the worker that has been blocked
// the longest, who deletes it and blocks again.
func serveWaiter(producer *bench.Conn, workers []*bench.Conn) step {
	put, turn := bench.AppendPut(nil, 0, body), 0
	var request deletions
	return func() (int, error) {
		worker := workers[turn%len(workers)]
		turn, request = turn+1, request[:0]
		if err := producer.Exchange(put, 1, nil, protocol.Inserted); err != nil {
			return 0, err
		}
		if err := worker.Exchange(nil, 1, request.add, protocol.Reserved); err != nil {
			return 0, err
		}
		request = append(request, "reserve\r\n"...)
		return 1, worker.Exchange(request, 1, nil, protocol.Deleted)
	}
}

func withJobs(_ context.Context, s *server, n int) (step, error) {
	return cycle(s.control), s.fill(n, bodySize, 0)
}

func withTubes(_ context.Context, s *server, n int) (step, error) {
	return cycle(s.control), s.addTubes(n)
}

func withWorkers(ctx context.Context, s *server, n int) (step, error) {
	workers, err := s.addWorkers(ctx, n)
	return serveWaiter(s.control, workers), err
}

func withWatches(_ context.Context, s *server, n int) (step, error) {
	return cycle(s.control), s.control.Exchange(watches(n), n, nil, protocol.Watching)
}

func withWaitingWatchers(ctx context.Context, s *server, n int) (step, error) {
	workers := make([]*bench.Conn, 50)
	for i := range workers {
		var err error
		if workers[i], err = s.connect(ctx, 0); err != nil {
			return nil, err
		}
		if err := workers[i].Exchange(watches(n), n, nil, protocol.Watching); err != nil {
			return nil, err
		}
		// A reply leaves once its whole write has run, so they wait in this order.
		if err := workers[i].Exchange([]byte("watch default\r\nreserve\r\n"), 1, nil, protocol.Watching); err != nil {
			return nil, err
		}
	}
	return serveWaiter(s.control, workers), nil
}

func watches(n int) (request []byte) {
	for i := range n {
		request = fmt.Appendf(request, "watch tube-%d\r\n", i)
	}
	return request
}

func withHolds(_ context.Context, s *server, n int) (step, error) {
	return cycle(s.control), s.repeat(n, func(dst []byte, _ int) []byte {
		return append(bench.AppendPut(dst, 0, body), "reserve\r\n"...)
	}, protocol.Inserted, protocol.Reserved)
}
