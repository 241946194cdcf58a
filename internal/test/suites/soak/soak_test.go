//go:build linux

// Package soak_test runs honest clients among all kinds of bad ones, against a
// server that is short of memory and descriptors.
package soak_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

var (
	length = flag.Duration("soak", 6*time.Second, "how long the load lasts")
	binary = flag.String("binary", "", "the server to run, in place of a fresh build")
	pause  = flag.Duration("pause", time.Millisecond, "how long an honest client rests between jobs; the bad ones rest 50 times that")
)

const (
	limitMiB    = 32
	maxJobSize  = 1 << 20
	descriptors = 512
	// keptMiB allows for the spare pages and buffers that the server keeps.
	keptMiB = 16
)

// A soak is what its clients share.
type soak struct {
	t             *testing.T
	plain, secure string // addresses
	authority     *testbed.Authority
	ledger        ledger
	began         time.Time
	regulars      []*client // the honest clients
}

func TestSoak(t *testing.T) {
	t.Setenv("BEANPOLE_BINARY", *binary) // the usual one may have the race detector, which never returns memory
	port, site := testbed.FreePort(t), "127.0.0.1:"+testbed.FreePort(t)
	s := &soak{t: t, plain: "127.0.0.1:" + port, secure: "127.0.0.1:" + testbed.FreePort(t), authority: testbed.NewAuthority(t)}
	dir := t.TempDir()
	server := testbed.Spawn(t, exec.Command("sh", append([]string{
		"-c", fmt.Sprintf(`ulimit -n %d; exec "$0" "$@"`, descriptors), testbed.Binary(t),
		"-l", "127.0.0.1", "-p", port, "-b", dir, "--http", site,
		"-z", fmt.Sprint(maxJobSize), "--max-memory", fmt.Sprint(limitMiB, "MiB"),
		"--body-cache", "0", // so that the bodies fill the memory
	}, s.authority.Issue("server").Flags(s.secure)...)...))
	server.AwaitLog("serving")

	// Jobs 1 and 2 are for slow readers: the one is copied for a reply, the other shared.
	keeper := testbed.Dial(t, s.plain)
	keeper.Put(0, 0, 60, strings.Repeat("x", 60_000))
	keeper.Put(0, 0, 60, strings.Repeat("x", maxJobSize))
	before := measure(t, server, site)

	s.run(func() bool {
		stats := keeper.Stats("stats-tube " + tube)
		return stats["current-jobs-ready"] == "0" && stats["current-jobs-reserved"] == "0" && stats["current-jobs-delayed"] == "0"
	})
	keeper.Expect("delete 1", "DELETED")
	keeper.Expect("delete 2", "DELETED")
	s.ledger.audit(t)

	var after usage
	for deadline := time.Now().Add(testbed.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if after = measure(t, server, site); after.within(before) {
			break
		}
	}
	t.Logf("before: %+v", before)
	t.Logf("after:  %+v", after)
	if !after.within(before) {
		t.Error("the server did not return to where it began")
	}
	peak, bound := server.MiB("VmHWM"), 1.25*limitMiB+50
	if t.Logf("resident memory peaked at %.1f MiB, of %.0f allowed", peak, bound); peak > bound {
		t.Error("the server took too much memory")
	}
	metrics := testbed.Metrics(t, site)
	t.Logf("the server took %.0f s of CPU and %.0f connections, and logged %d lines",
		metrics["process_cpu_seconds_total"], metrics["beanpole_connections_accepted_total"], strings.Count(server.Log(), "\n"))
	t.Logf("refused for stalled: %.0f", metrics[testbed.Refusals("stalled")]) // which a short run does not wait for
	for _, cause := range []string{"memory", "job_size", "connections", "handshake", "foreign_protocol"} {
		n := metrics[testbed.Refusals(cause)]
		if t.Logf("refused for %s: %.0f", cause, n); n == 0 {
			t.Errorf("the load never led to a refusal for %s", cause)
		}
	}

	server.Kill()
	if log := testbed.Start(t, "-b", dir).Log(); !strings.Contains(log, "recovered=0 ") {
		t.Errorf("the log still held jobs: %s", log)
	}
}

// run applies the load, and then lets the workers go on until the queue is empty.
func (s *soak) run(empty func() bool) {
	var workers, others sync.WaitGroup
	var seed uint64
	repeat := func(ctx context.Context, group *sync.WaitGroup, rest time.Duration, round func(context.Context, *rand.Rand)) {
		seed++
		random := rand.New(rand.NewPCG(seed, 0))
		group.Go(func() {
			for ; ctx.Err() == nil; sleep(ctx, rest) {
				round(ctx, random)
			}
		})
	}
	s.began = time.Now()
	working, stopWorking := context.WithCancel(s.t.Context())
	loading, stopLoading := context.WithTimeout(working, *length)
	defer func() {
		workers.Wait()
		for _, c := range s.regulars {
			_ = c.Close()
		}
	}()
	defer stopWorking()
	defer stopLoading()

	for _, secure := range []bool{false, false, true} {
		repeat(loading, &others, *pause, s.honest(secure, s.produce))
		repeat(working, &workers, *pause, s.honest(secure, s.work))
		repeat(working, &workers, *pause, s.honest(secure, s.work))
	}
	for _, nuisance := range nuisances {
		for _, secure := range []bool{false, true} {
			repeat(loading, &others, 50**pause, s.bad(secure, nuisance))
		}
	}
	repeat(loading, &others, s.period()/3, s.flood)
	others.Wait()
	testbed.Eventually(s.t, "the workers to empty the queue", empty)
}

// period is how often the queue fills up and empties.
func (s *soak) period() time.Duration { return min(*length, 40*time.Second) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// A usage is what the server holds at one moment.
type usage struct {
	AnonymousMiB, Descriptors, Goroutines, Connections float64
}

func measure(t *testing.T, server *testbed.Process, site string) usage {
	t.Helper()
	m := testbed.Metrics(t, site)
	return usage{server.MiB("RssAnon"), m["process_open_fds"], m["beanpole_goroutines"], m["beanpole_connections"]}
}

func (u usage) within(start usage) bool {
	return u.AnonymousMiB <= start.AnonymousMiB+keptMiB && u.Connections == start.Connections &&
		u.Descriptors > 0 && u.Descriptors <= start.Descriptors && u.Goroutines > 0 && u.Goroutines <= start.Goroutines
}
