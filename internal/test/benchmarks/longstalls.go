package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

// These are the stalls that need more than a plain server and its jobs.

// stalledLeader is stalled for the leader of a cluster.
func stalledLeader(name, text string, size int, prepare task) measurement {
	return stalledOn(name, text, size, prepare, func(ctx context.Context, l *lab, measure func(*server) (figures, error)) (figures, error) {
		return withCluster(ctx, l, func(nodes []*server) (figures, error) { return measure(nodes[0]) })
	})
}

// stalledOnSmallDisk is stalled for a server whose log is on a tmpfs of its own, with about the room for its jobs.
func stalledOnSmallDisk(name, text string, prepare task) measurement {
	m := stalledOn(name, text, million/2, prepare, func(ctx context.Context, l *lab, measure func(*server) (figures, error)) (figures, error) {
		return with(ctx, l, l.beanpole, setup{logged: true, flags: l.smallSegments(), disk: max(4<<20, l.scaled(million/2)*bodySize)}, measure)
	})
	return measurement{name, func(ctx context.Context, l *lab) ([]row, error) {
		if !canMount(ctx, l.dir) {
			return []row{{l.title(text, million/2) + ": not measured, since no tmpfs can be mounted", "", "", ""}}, nil
		}
		return m.run(ctx, l)
	}}
}

func canMount(ctx context.Context, dir string) bool {
	command := onSmallDisk(dir, 1<<20, "true")
	return exec.CommandContext(ctx, command[0], command[1:]...).Run() == nil
}

// onSmallDisk returns a command line that runs another, which alone finds a tmpfs at dir.
func onSmallDisk(dir string, size int, command ...string) []string {
	return slices.Concat([]string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size="$1" tmpfs "$0" && shift && exec "$@"`, dir, fmt.Sprint(size)}, command)
}

// newTubes gives each tube a job, so that a node takes snapshots meanwhile.
func newTubes(_ context.Context, s *server, tubes int) (func() error, error) {
	return func() error {
		return s.repeat(tubes, func(dst []byte, i int) []byte {
			return bench.AppendPut(fmt.Appendf(dst, "use tube-%d\r\n", i), 0, body)
		}, protocol.Using, protocol.Inserted)
	}, needMemory(tubes, 1000+bodySize)
}

func bulk(ctx context.Context, s *server, jobs int) (func() error, error) {
	return func() error {
		flush, err := sweep(0, "flush-tube default", protocol.Flushed)(ctx, s, jobs)
		if err != nil {
			return err
		}
		return flush()
	}, nil
}

func wholeBackup(ctx context.Context, s *server, jobs int) (func() error, error) {
	return func() error {
		_, _, err := s.runTool(ctx, "backup", filepath.Join(s.log, "backup"))
		return err
	}, s.fill(jobs, bodySize, 0)
}

// regroup gives each job a group of its own by a reload, and waits until all are in theirs.
func regroup(ctx context.Context, s *server, jobs int) (func() error, error) {
	err := s.repeat(jobs, func(dst []byte, i int) []byte {
		return bench.AppendPut(dst, 0, fmt.Appendf(nil, `{"tenant":%d}`, i))
	}, protocol.Inserted)
	return func() error {
		config := s.command[slices.Index(s.command, "--config")+1]
		if err := errors.Join(os.WriteFile(config, []byte(policy(`group_by = "tenant"`)), 0o600), s.process.Signal(syscall.SIGHUP)); err != nil {
			return err
		}
		return await(ctx, "the groups", func() (bool, error) {
			stats, err := s.control.Stats("describe-tube default")
			return stats["current-groups"] == float64(jobs), err
		})
	}, err
}

// compactionWhenFull puts jobs until one is refused, and goes on as compaction does.
func compactionWhenFull(ctx context.Context, s *server, _ int) (func() error, error) {
	const batch = 100
	producer, err := s.connect(ctx, 0)
	if err != nil {
		return nil, err
	}
	jobs := 0
	for puts := bytes.Repeat(bench.AppendPut(nil, 0, body), batch); producer.Exchange(puts, batch, nil, protocol.Inserted) == nil; {
		jobs += batch
	}
	return func() error { return s.compactHalf(ctx, jobs) }, nil
}
