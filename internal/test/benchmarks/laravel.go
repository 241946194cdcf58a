package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

const (
	laravelJobs = 500
	currentPHP  = ".tools/current-php/bin/php" // which has the current Laravel

	emptyJob = `class EmptyJob implements \Illuminate\Contracts\Queue\ShouldQueue {
		use \Illuminate\Bus\Queueable;
		function handle() {}
	}`
	// These statements print their own seconds, which leaves out PHP's start. The first
	// dispatch loads the classes, and goes to a queue that nobody works on.
	dispatchAll = `dispatch(new EmptyJob)->onQueue('other');
		$start = hrtime(true);
		for ($i = 0; $i < env('JOBS'); $i++) { dispatch(new EmptyJob)->onQueue('low'); }
		echo (hrtime(true) - $start) / 1e9;`
	workAll = `$start = hrtime(true);
		app('queue.worker')->setCache(app('cache.store'))->daemon('beanstalkd', 'high,low',
			new \Illuminate\Queue\WorkerOptions(sleep: 0, stopWhenEmpty: true));
		echo (hrtime(true) - $start) / 1e9;`
)

// laravelRound has a real Laravel producer dispatch jobs, and then a worker run them. The
// worker has two queues, and finds the first empty before each job. On a cluster, both
// use a follower, as two clients in three do. It gives the rates of both, and the log's entries per job.
func laravelRound(ctx context.Context, servers []*server) (figures, error) {
	s := servers[len(servers)-1]
	jobs := s.scaled(laravelJobs)
	before, err := s.lastEntry(ctx)
	if err != nil {
		return nil, err
	}
	dispatching, err := s.runLaravel(ctx, dispatchAll, jobs)
	if err != nil {
		return nil, err
	}
	working, err := s.runLaravel(ctx, workAll, jobs)
	if err != nil {
		return nil, err
	}
	after, err := s.lastEntry(ctx)
	stats, statsErr := s.control.Stats("stats")
	n := float64(jobs)
	if statsErr == nil && stats["cmd-delete"] != n {
		statsErr = fmt.Errorf("the worker finished %v of %d jobs", stats["cmd-delete"], jobs)
	}
	return figures{n / dispatching, n / working, (after - before) / n}, errors.Join(err, statsErr)
}

// runLaravel runs statements in the application of the compatibility tests, and returns the number that they print.
func (s *server) runLaravel(ctx context.Context, statements string, jobs int) (float64, error) {
	storage, err := os.MkdirTemp(s.dir, "beanpole-compare-")
	if err != nil {
		return 0, err
	}
	s.files = append(s.files, storage)
	if err := os.WriteFile(filepath.Join(storage, "database.sqlite"), nil, 0o600); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(s.source, currentPHP), filepath.Join(s.source, "compat_test/testdata/laravel/artisan"), "eval", emptyJob+statements)
	cmd.Env = append(os.Environ(), "QUEUE_ADDRESS="+s.address, "APP_STORAGE="+storage, fmt.Sprint("JOBS=", jobs))
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("cannot run Laravel, which scripts/setup unpacks: %w: %s", err, output)
	}
	return strconv.ParseFloat(string(output), 64)
}
