package journal_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

// count tallies a directory's operations from now on, by method.
func count(dir *crashfs.Dir) map[string]int {
	calls := map[string]int{}
	dir.Before = func(op crashfs.Op) error {
		calls[op.Method]++
		return nil
	}
	return calls
}

func TestOneSyncServesAPass(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 1<<20, 0)
	b.put(1)
	b.pass()
	calls := count(b.dir)
	for range 10 {
		for range 100 {
			b.put(10)
		}
		b.pass()
		b.pass() // with no change, and so no sync
	}
	if calls["Sync"] != 10 {
		t.Errorf("10 passes of 100 puts made %d syncs", calls["Sync"])
	}
}

func TestASlowSyncHoldsUpNoCommit(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 4096, interval)
	b.put(1)
	b.pass()

	entered, released, done := make(chan bool, 100), make(chan bool), make(chan bool)
	b.dir.Before = func(op crashfs.Op) error {
		if op.Method == "Sync" {
			entered <- true
			<-released
		}
		return nil
	}
	go func(run func()) {
		run()
		close(done)
	}(b.sync)
	b.sync = nil
	<-entered

	for range 200 { // over many intervals and segments
		b.Delete(b.client, b.put(100))
		b.put(100)
		b.pass()
	}
	if got := newBench(t, b.dir.Kill(), 4096, 0).Stats().Jobs; got.Total() != 201 {
		t.Errorf("%d jobs were written", got.Total())
	}
	close(released)
	<-done
	must(t, b.journal.Close())
}

func TestAQuietServerSyncsWithinTheIntervalAndThenRests(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 1<<20, interval)
	for range 2 {
		b.put(1)
		b.pass()
	}
	b.pass()
	if b.sync != nil {
		t.Error("a second sync began within the interval")
	}
	must(t, b.idle(b.Now()+tube.Time(interval)))
	for seed := range uint64(20) {
		if b := newBench(t, b.dir.PowerCut(seed), 1<<20, 0); b.Describe(2) == nil {
			t.Fatal("the last put was not synced")
		}
	}
	if next := b.nextWork(); next != tube.Never {
		t.Errorf("the journal wants to be woken at %d", next)
	}
}

func TestWithoutSyncingOnlyFullSegmentsAreSynced(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 4096, journal.SyncNever)
	calls := count(b.dir)
	for b.put(100); b.journal.Stats().Newest == 1; b.put(100) {
		must(t, b.idle(b.Now()+tube.Second))
		if b.pass(); calls["Sync"] > 0 {
			t.Fatal("the first segment was synced before it was full")
		}
	}
	b.pass()
	if must(t, b.idle(b.Now())); calls["Sync"] == 0 {
		t.Error("a full segment was not synced")
	}
}

func TestIdsJumpOnlyAfterACrash(t *testing.T) {
	for _, mode := range modes {
		start := func(dir *crashfs.Dir) *bench {
			r, err := openWithFewIDs(journal.Config{Dir: dir, SegmentSize: 4096, SyncInterval: mode.interval}, epoch)
			must(t, err)
			return &bench{r, t, dir}
		}
		b, last := start(new(crashfs.Dir)), uint64(0)
		putMany := func(after string, mayJump bool) {
			t.Helper()
			for range 2*fewIDs + 3 {
				id := b.put(10)
				if id <= last || id > last+1 && !mayJump {
					t.Fatalf("%s: after %s, the id %d follows %d", mode.name, after, id, last)
				}
				last, mayJump = id, false
				must(t, b.Commit()) // and no sync ends in the background
			}
		}
		stop := func() {
			must(t, b.journal.Close())
			b = start(b.dir.Kill())
		}
		putMany("the start", false)
		stop()
		putMany("a clean stop", false)
		for seed := range uint64(10) {
			if b = start(b.dir.PowerCut(seed)); seed%2 == 0 {
				stop()
			}
			putMany("a power cut", mode.interval != 0)
		}
	}
}

func TestATornTailIsLoggedOnce(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 4096, journal.SyncNever)
	b.put(100)
	b.put(100)
	b.pass()
	files := b.dir.Files()
	files["0000000001.wal"] = files["0000000001.wal"][:250]

	dir := crashfs.With(files)
	for _, want := range []int{1, 0} {
		b := newBench(t, dir, 4096, 0)
		if log := b.log.String(); strings.Count(log, "\n") != want || strings.Count(log, "torn tail") != want {
			t.Errorf("want %d lines, got %q", want, log)
		}
		if b.Describe(1) == nil || b.Describe(2) != nil {
			t.Error("want only the first job")
		}
	}
}

func TestDelaysFollowTheWallClockAcrossARestart(t *testing.T) {
	const step = 3600 * tube.Second
	b := newBench(t, new(crashfs.Dir), 4096, 0)
	b.journal.SetSkew(step)
	b.Put(b.client, 0, 60, 1, nil)
	b.Pause(tube.DefaultTube, 60)
	b.pass()

	r, err := open(b.dir, 4096, 0, epoch+step+10*tube.Second)
	must(t, err)
	job := r.Describe(1)
	stats, _ := r.TubeStats(tube.DefaultTube)
	if r.Now()-job.Created != 10*tube.Second || job.At-r.Now() != 50*tube.Second || stats.PauseLeft != 50*tube.Second {
		t.Errorf("at %d, got %+v and %+v", r.Now(), job, stats)
	}
}

func TestAStepOfTheWallClockDoesNotCountTowardsExpiry(t *testing.T) {
	policy := tube.Policy{Match: tube.DefaultTube, ExpireAfter: 60 * tube.Second}
	for _, step := range []tube.Time{day, -day} {
		b := benchWith(t, new(crashfs.Dir), policy)
		b.journal.SetSkew(step)
		b.put(0)
		b.Bury(b.client, b.ReserveJob(b.client, b.put(0)).ID, 0)
		b.pass()

		r, err := open(b.dir, segmentSize, 0, epoch+step+10*tube.Second, policy)
		must(t, err)
		r.Advance(epoch+step+59*tube.Second, 100)
		early := r.JobCount()
		r.Advance(epoch+step+61*tube.Second, 100)
		if late := r.JobCount(); early != 2 || late != 0 {
			t.Errorf("after a step of %d, %d jobs are left just before their expiry, and %d just after", step, early, late)
		}
	}
}

func TestALongReplayLogsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, new(crashfs.Dir), 1<<20, 0)
		for range 30 {
			b.put(100_000)
		}
		b.pass()
		if log := &newBench(t, b.dir, 1<<20, 0).log; log.Len() > 0 {
			t.Errorf("a quick replay logged %q", log)
		}
		b.dir.Before = func(crashfs.Op) error {
			time.Sleep(time.Second)
			return nil
		}
		if log := newBench(t, b.dir, 1<<20, 0).log.String(); strings.Count(log, "replaying the log") < 2 {
			t.Errorf("a slow replay logged %q", log)
		}
	})
}
