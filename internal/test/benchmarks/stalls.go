package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

var stalls = section{"stalls", "Another client's round trip", "During | Lasting, ms | Worst, ms: median round | Worst round", []measurement{
	stalled("quiet", "Nothing, which shows the machine's own noise", setup{}, quiet),
	stalled("expiry", "# delays ending in the same second", setup{}, expiry),
	stalled("kick", "`kick` of # jobs", setup{}, sweep(aDay, "kick 1000000000", protocol.Kicked)),
	stalled("flush", "`flush-tube` of # jobs", setup{}, sweep(0, "flush-tube default", protocol.Flushed)),
	stalled("move", "`move-jobs` of # jobs", setup{}, sweep(0, "move-jobs default ready other", protocol.Moved)),
	stalled("compaction", "Compaction of a log of # jobs of 1 kB", logged, compaction),
	stalled("shrink", "Deleting # jobs and giving their memory back", setup{}, shrink),
	stalledOn("new-tubes", "Creating # tubes", million/2, newTubes, alone(setup{})),
	stalled("regroup", "A reload that puts # jobs into as many groups", setup{config: "\n"}, regroup),
	stalledOnSmallDisk("full-disk", "Compaction on a full disk, with about # jobs", compactionWhenFull),
	stalledLeader("leader-bulk", "On a leader: putting and flushing # jobs", million/2, bulk),
	stalledLeader("leader-tubes", "On a leader: creating # tubes", million/2, newTubes),
	stalledLeader("leader-backup", "On a leader: a backup of # jobs", million/4, wholeBackup),
}}

// A task prepares a server that is to have so many jobs, and returns the work
// during which the round trip is watched.
type task func(ctx context.Context, s *server, jobs int) (work func() error, err error)

// A runner runs one round of a measurement on a fresh server.
type runner func(ctx context.Context, l *lab, measure func(*server) (figures, error)) (figures, error)

func alone(how setup) runner {
	return func(ctx context.Context, l *lab, measure func(*server) (figures, error)) (figures, error) {
		return with(ctx, l, l.beanpole, setup{logged: how.logged || l.logged, config: how.config, flags: l.smallSegments()}, measure)
	}
}

// smallSegments keeps the log of a small run from being one segment, which is never compacted.
func (l *lab) smallSegments() (flags []string) {
	if l.scale < 1 {
		flags = []string{"-s", fmt.Sprint(max(128<<10, l.scaled(10<<20)))}
	}
	return flags
}

func stalled(name, text string, how setup, prepare task) measurement {
	return stalledOn(name, text, million, prepare, alone(how))
}

func stalledOn(name, text string, size int, prepare task, on runner) measurement {
	return measurement{name, func(ctx context.Context, l *lab) ([]row, error) {
		var lengths, worst []float64
		for range l.rounds {
			f, err := on(ctx, l, func(s *server) (figures, error) {
				work, err := prepare(ctx, s, l.scaled(size))
				if err != nil {
					return nil, err
				}
				return s.probe(ctx, work)
			})
			if err != nil {
				return nil, err
			}
			lengths, worst = append(lengths, f[0]), append(worst, f[1])
		}
		return []row{{l.title(text, size), number(median(lengths)), number(median(worst)), number(slices.Max(worst))}}, nil
	}}
}

// probe returns the milliseconds that some work took, and the longest that a
// client of its own waited for a reply meanwhile.
func (s *server) probe(ctx context.Context, work func() error) (figures, error) {
	c, err := s.connect(ctx, 0)
	if err != nil {
		return nil, err
	}
	command, want := "list-tube-used", protocol.Using
	if s.peerAddress != "" { // a node would answer that without the cluster's log
		command, want = "delete 0", protocol.NotFound
	}
	start, done := time.Now(), make(chan error, 1)
	go func() { done <- work() }()
	for worst := time.Duration(0); ; {
		sent := time.Now()
		if _, err := c.Do(command, want); err != nil {
			return nil, errors.Join(err, <-done)
		}
		worst = max(worst, time.Since(sent))
		select {
		case err := <-done:
			return figures{milliseconds(time.Since(start)), milliseconds(worst)}, err
		case <-time.After(time.Millisecond):
		}
	}
}

func quiet(ctx context.Context, s *server, _ int) (func() error, error) {
	return func() error { pause(ctx, s.duration); return nil }, nil
}

func expiry(ctx context.Context, s *server, jobs int) (func() error, error) {
	if err := needMemory(jobs, bodySize); err != nil {
		return nil, err
	}
	// Each delay is rounded up, so that all end within a second of this time.
	due := time.Now().Add(time.Second + time.Duration(jobs)*8*time.Microsecond)
	err := s.repeat(jobs, func(dst []byte, _ int) []byte {
		return bench.AppendPut(dst, 1+int(max(0, time.Until(due).Seconds())), body)
	}, protocol.Inserted)
	if err == nil && time.Now().After(due) {
		err = errors.New("the first delays ended before the last job was put")
	}
	if err != nil {
		return nil, err
	}
	pause(ctx, time.Until(due)-10*time.Millisecond)
	return func() error { return s.awaitStat(ctx, "current-jobs-ready", jobs) }, nil
}

// sweep is the task of one command that works on every job.
func sweep(delay int, command string, want protocol.Reply) task {
	return func(_ context.Context, s *server, jobs int) (func() error, error) {
		return func() error {
			answer, err := s.control.Do(command, want)
			if err == nil && answer.Number != uint64(jobs) {
				return fmt.Errorf("%s got %q, with %d jobs", command, answer.Line, jobs)
			}
			return err
		}, s.fill(jobs, bodySize, delay)
	}
}

func compaction(ctx context.Context, s *server, jobs int) (func() error, error) {
	return func() error { return s.compactHalf(ctx, jobs) }, s.fill(jobs, 1000, 0)
}

// compactHalf leaves every segment half garbage, and waits until jobs have been
// copied and no more are.
func (s *server) compactHalf(ctx context.Context, jobs int) error {
	if err := s.deleteEvery(2, jobs); err != nil {
		return err
	}
	var copied float64
	return await(ctx, "compaction to start and end", func() (bool, error) {
		pause(ctx, 500*time.Millisecond)
		stats, err := s.control.Stats("stats")
		before := copied
		copied = stats["binlog-records-migrated"]
		return copied > 0 && copied == before, err
	})
}

func shrink(ctx context.Context, s *server, jobs int) (func() error, error) {
	return func() error {
		err := s.deleteEvery(1, jobs)
		s.settle(ctx)
		return err
	}, s.fill(jobs, bodySize, 0)
}
