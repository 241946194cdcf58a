package main

import (
	"context"
	"fmt"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

const (
	million  = 1_000_000
	bodySize = 256
	aDay     = 86400 // seconds: a delay that outlasts any measurement
)

var body = make([]byte, bodySize)

// repeat pipelines n requests on the control connection, and requires the
// given replies to each.
func (s *server) repeat(n int, request func(dst []byte, i int) []byte, want ...protocol.Reply) error {
	const batch = 2000
	var requests []byte
	for from := 0; from < n; from += batch {
		count := min(batch, n-from)
		requests = requests[:0]
		for i := range count {
			requests = request(requests, from+i)
		}
		if err := s.control.Exchange(requests, count, nil, want...); err != nil {
			return err
		}
	}
	return nil
}

// fill puts n jobs. On a fresh server their ids are 1 to n.
func (s *server) fill(n, size, delay int) error { return s.fillWith(n, make([]byte, size), delay) }

func (s *server) fillWith(n int, body []byte, delay int) error {
	if err := needMemory(n, len(body)); err != nil {
		return err
	}
	put := bench.AppendPut(nil, delay, body)
	return s.repeat(n, func(dst []byte, _ int) []byte { return append(dst, put...) }, protocol.Inserted)
}

// deleteEvery deletes each step'th job of the first n.
func (s *server) deleteEvery(step, n int) error {
	return s.repeat(n/step, func(dst []byte, i int) []byte {
		return bench.AppendDelete(dst, uint64(1+i*step))
	}, protocol.Deleted)
}

// addTubes makes n tubes, each with a delayed job.
func (s *server) addTubes(n int) error {
	return s.repeat(n, func(dst []byte, i int) []byte {
		return append(bench.AppendPut(fmt.Appendf(dst, "use tube-%d\r\n", i), aDay, body[:1]), "use default\r\n"...)
	}, protocol.Using, protocol.Inserted, protocol.Using)
}

// addWorkers returns n new connections, once all are blocked in reserve.
func (s *server) addWorkers(ctx context.Context, n int) ([]*bench.Conn, error) {
	workers := make([]*bench.Conn, n)
	for i := range workers {
		var err error
		if workers[i], err = s.connect(ctx, 0); err != nil {
			return nil, err
		}
		// Waiting for a reply keeps the listener's queue from overflowing.
		if err := workers[i].Exchange([]byte("list-tube-used\r\nreserve\r\n"), 1, nil, protocol.Using); err != nil {
			return nil, err
		}
	}
	return workers, s.awaitStat(ctx, "current-waiting", n)
}

// settle gives a server time to return the memory that it no longer needs.
func (s *server) settle(ctx context.Context) {
	pause(ctx, time.Duration(min(1, s.scale)*float64(5*time.Second)))
}
