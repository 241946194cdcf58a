// Package bench puts load on any server of the beanstalk protocol, and checks its
// replies.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	maxConnections = 10_000
	maxPipeline    = 10_000
	maxBatch       = 256 << 20 // bytes of bodies in one write
)

// Config describes a load. Each connection puts Pipeline jobs in one write,
// reserves as many in the next, deletes them in a third, and starts again.
type Config struct {
	Dial func(context.Context) (net.Conn, error)

	Connections int
	BodySize    int
	Pipeline    int
	Duration    time.Duration
	// Reconnect makes each put on a new connection, as a web request does.
	Reconnect bool

	// Progress, if set, is told once a second how many jobs are done.
	Progress func(elapsed time.Duration, jobs uint64)
}

// Check reports the first setting that is out of range.
func (c *Config) Check() error {
	switch {
	case c.Connections < 1 || c.Connections > maxConnections:
		return fmt.Errorf("the number of connections must be from 1 to %d", maxConnections)
	case c.Pipeline < 1 || c.Pipeline > maxPipeline:
		return fmt.Errorf("the pipeline's depth must be from 1 to %d", maxPipeline)
	case c.BodySize < 0 || c.BodySize > maxBatch/c.Pipeline:
		return fmt.Errorf("the body's size must be from 0 to %d at this pipeline depth", maxBatch/c.Pipeline)
	case c.Duration <= 0:
		return errors.New("the duration must be more than zero")
	case c.Reconnect && c.Pipeline > 1:
		return errors.New("a connection for each job leaves nothing to pipeline")
	}
	return nil
}

// Run applies a load to a tube of its own, which it leaves empty. Cancelling
// the context ends the run early, and is no error.
func Run(ctx context.Context, config Config) (Result, error) {
	if err := config.Check(); err != nil {
		return Result{}, err
	}
	l := newLoad(config, "bench-"+strings.ToLower(rand.Text()[:12]))
	workers, err := l.connect(ctx)
	if err != nil {
		return Result{}, err
	}

	start := time.Now()
	err = l.drive(ctx, workers, start)
	result := l.summarise(workers, time.Since(start))
	result.Interrupted = ctx.Err() != nil
	closeAll(workers)
	if err == nil {
		err = checkIDs(workers)
	}

	left, emptyErr := l.empty(context.WithoutCancel(ctx))
	switch {
	case emptyErr != nil:
		err = errors.Join(err, fmt.Errorf("jobs may be left in the tube %s: %w", l.tube, emptyErr))
	case err == nil && left > 0:
		err = fmt.Errorf("the server kept %d jobs that it had reported deleted", left)
	}
	return result, err
}

// drive runs the workers until the time is up or one fails. They stop only
// between rounds, when they have deleted as many jobs as they put.
func (l *load) drive(ctx context.Context, workers []*worker, start time.Time) error {
	running, stop := context.WithTimeout(ctx, l.Duration)
	defer stop()
	var (
		group   sync.WaitGroup
		once    sync.Once
		failure error
	)
	for _, w := range workers {
		group.Go(func() {
			if err := w.work(running); err != nil {
				once.Do(func() { failure = err })
				stop()
				_ = w.conn.Close() // the others may be waiting for the jobs that it holds
			}
		})
	}
	for seconds := time.Tick(time.Second); running.Err() == nil; {
		select {
		case <-running.Done():
		case <-seconds:
			if l.Progress != nil {
				l.Progress(time.Since(start), jobsDone(workers))
			}
		}
	}
	group.Wait()
	return failure
}

func jobsDone(workers []*worker) (jobs uint64) {
	for _, w := range workers {
		jobs += w.jobs.Load()
	}
	return jobs
}

func checkIDs(workers []*worker) error {
	var sum uint64
	for _, w := range workers {
		sum += w.idDifference
	}
	if sum != 0 {
		return errors.New("the jobs that were reserved do not have the ids of those that were put")
	}
	return nil
}
