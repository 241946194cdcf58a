//go:build linux

package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// A busyApp is a Laravel application whose server is restarted while every one of
// its workers is in the middle of a job. The workers have the default of one try.
type busyApp struct {
	*laravelApp
	workers [busyWorkers]*testbed.Process
	want    []string // the record, if each job runs once
}

const busyWorkers = 3

func startBusyApp(t *testing.T, addr string) *busyApp {
	t.Helper()
	app := &busyApp{laravelApp: newLaravelApp(t, addr, "APP_CARRY_ON=1", "QUEUE_BLOCK_FOR=60")}
	app.eval("") // creates the tables, which the workers would race to do
	app.supervise()
	return app
}

// supervise starts the workers that are not running, as Supervisor would. Laravel ends
// a worker whose connection was reset.
func (a *busyApp) supervise() {
	for i, worker := range a.workers {
		if worker == nil || worker.Exited() {
			a.workers[i] = a.startWorker("--tries=1")
		}
	}
}

// awaitJobs supervises the workers until the server has so many jobs ready and reserved.
func (a *busyApp) awaitJobs(server *testbed.Server, ready, reserved int) {
	a.t.Helper()
	client := server.Dial()
	defer client.Close()
	testbed.Eventually(a.t, fmt.Sprintf("%d ready and %d reserved jobs", ready, reserved), func() bool {
		a.supervise()
		stats := client.Stats("stats")
		return stats["current-jobs-ready"] == strconv.Itoa(ready) && stats["current-jobs-reserved"] == strconv.Itoa(reserved)
	})
}

// restart lets the workers' jobs end only once the server has been told to stop.
// More jobs are ready all the while.
func (a *busyApp) restart(server *testbed.Server) {
	t := a.t
	t.Helper()
	gate := fmt.Sprint("gate", len(a.want))
	var jobs []string
	for range 4 * busyWorkers {
		name := fmt.Sprint("job", len(a.want))
		jobs, a.want = append(jobs, name+":await="+gate), append(a.want, name+"#1")
	}
	a.push(jobs...)
	a.awaitJobs(server, len(jobs)-busyWorkers, busyWorkers)

	server.Signal(syscall.SIGTERM)
	server.AwaitLog("waiting for workers to finish their jobs")
	if err := os.WriteFile(filepath.Join(a.storage, gate), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if code := server.Wait(); code != 0 {
		t.Fatalf("the server exited with %d", code)
	}
	server.Restart()
}

// expectEachJobRanOnce waits until the queue is empty. A failure would be in the record.
func (a *busyApp) expectEachJobRanOnce(server *testbed.Server) {
	a.t.Helper()
	a.awaitJobs(server, 0, 0)
	if got := slices.Sorted(slices.Values(a.record())); !slices.Equal(got, slices.Sorted(slices.Values(a.want))) {
		a.t.Fatalf("the jobs recorded %q, want %q", got, a.want)
	}
}

func TestLaravelRunsEachJobOnceThroughARestart(t *testing.T) {
	t.Parallel()
	if *through != "" {
		t.Skip("a cluster has a test of its own")
	}
	server := testbed.Start(t, "-b", t.TempDir(), "--shutdown-grace", "1m")
	app := startBusyApp(t, server.Addr)
	app.restart(server)
	app.expectEachJobRanOnce(server)
}
