// Package worker runs a command for each job of some tubes.
package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"sync"
	"time"

	"github.com/beanstalkd/go-beanstalk"
	"github.com/rs/zerolog"

	"beanpole/internal/cli/child"
	"beanpole/internal/cli/client"
)

const (
	// reserveWait is short, so that a worker that is stopping can wait for its
	// reserve to end. Closing the connection instead could cost a job an attempt.
	reserveWait = time.Second

	firstRetry, slowestRetry = 100 * time.Millisecond, 5 * time.Second
	// With UntilEmpty, a run gives up on its server after this many failures in a row.
	maxFailures = 5
)

// A Worker holds its settings, and is good for one Run.
type Worker struct {
	Dial        func(context.Context) (net.Conn, error)
	Tubes       []string
	Command     []string
	Concurrency int
	Tries       int           // before a job is buried; zero for no limit
	Delay       time.Duration // before a failed job is ready again
	UntilEmpty  bool
	Log         zerolog.Logger
	// WatchdogCommand is a command line that calls child.RunWatchdog on its standard input.
	WatchdogCommand []string

	watchdog *child.Watchdog
	// released has the ids of the jobs that failed. It is filled only with
	// UntilEmpty and no limit on tries, where the run ends once such a job comes
	// again.
	released sync.Map
}

// A startError tells that the command cannot be run, which is no job's fault.
type startError struct{ error }

func (e startError) Error() string { return "cannot run the command: " + e.error.Error() }

// Run works until stop is done, and then finishes the jobs that it holds. Once
// abort is done too, it kills their commands and gives the jobs back.
func (w *Worker) Run(stop, abort context.Context) error {
	if _, err := exec.LookPath(w.Command[0]); err != nil {
		return startError{err}
	}
	var err error
	if w.watchdog, err = child.StartWatchdog(w.WatchdogCommand); err != nil {
		return fmt.Errorf("cannot start the watchdog: %w", err)
	}
	defer w.watchdog.Stop()
	stop, cancel := context.WithCancel(stop)
	defer cancel()
	var slots sync.WaitGroup
	var once sync.Once
	var first error
	for range w.Concurrency {
		slots.Go(func() {
			if err := w.runSlot(stop, abort); err != nil {
				once.Do(func() { first = err })
				cancel()
			}
		})
	}
	slots.Wait()
	return first
}

// runSlot works one job at a time, on as many connections as it takes.
func (w *Worker) runSlot(stop, abort context.Context) error {
	wait, failures := firstRetry, 0
	for {
		err := w.serve(stop, abort, func() { wait, failures = firstRetry, 0 })
		if failures++; err == nil || errors.As(err, new(startError)) || w.UntilEmpty && failures == maxFailures {
			return err
		}
		if stop.Err() == nil {
			w.Log.Warn().Err(err).Stringer("in", wait).Msg("reconnecting")
		}
		select {
		case <-stop.Done():
			return nil
		case <-time.After(wait):
			wait = min(2*wait, slowestRetry)
		}
	}
}

// serve works on one connection. It returns nil when the slot's work is over.
func (w *Worker) serve(stop, abort context.Context, healthy func()) error {
	conn, err := w.Dial(stop)
	if err != nil {
		return err
	}
	s := client.NewSession(conn)
	defer s.Close()
	if err := s.Watch(w.Tubes); err != nil {
		return err
	}
	reports, err := introduce(s)
	if err != nil {
		return err
	}
	expects := false
	for stop.Err() == nil {
		wait := reserveWait
		if w.UntilEmpty && !expects {
			wait = 0
		}
		id, body, err := s.Standard.Reserve(wait)
		expects = false
		switch {
		case errors.Is(err, beanstalk.ErrTimeout):
			if w.UntilEmpty {
				if expects, err = w.expectsJob(s); err != nil || !expects {
					return err
				}
			}
		case err != nil:
			return err
		default:
			// Without a limit on tries, failed jobs could come round for ever.
			_, again := w.released.Load(id)
			if err := w.work(abort, s, reports, id, body); err != nil {
				w.Log.Warn().Uint64("job", id).Msg("left to the server, to hand out again")
				return fmt.Errorf("job %d: %w", id, err)
			}
			if again {
				return nil
			}
		}
		healthy()
	}
	return nil
}
