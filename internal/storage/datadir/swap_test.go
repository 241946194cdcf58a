package datadir

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/binlog"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/testbed"
)

// eachCut stages a new log with all of a directory's jobs, and calls test with
// a copy of the directory after each step of the swap in turn.
func eachCut(t *testing.T, dir string, test func(cut string)) {
	t.Helper()
	files, err := finishAndList(dir)
	check(t, err)
	ours, err := journal.Examine(disk.Dir(dir), wallClock())
	check(t, err)
	theirs, err := binlog.Read(t.Context(), os.DirFS(dir), files.binlog)
	check(t, err)
	_, err = stage(dir, "kept", files, 4096, func(w *journal.Writer) error {
		for job, body := range theirs.Jobs(wallClock()) {
			w.Store(job, body)
		}
		return ours.CopyTo(w)
	})
	check(t, err)
	steps, err := remainingSteps(dir)
	check(t, err)
	for _, step := range steps {
		test(clone(t, dir))
		check(t, step())
	}
	test(dir)
}

func TestASwapGoesOnFromEveryStep(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 40)
		originals := snapshot(t, dir)
		eachCut(t, dir, func(cut string) {
			s := testbed.Start(t, "-b", cut)
			wantJobs(t, s.Dial(), 40)
			s.Kill()
			wantFiles(t, filepath.Join(cut, "kept.1"), originals)
		})
	})
}

func TestBeanstalkdRunsInTheMidstOfASwap(t *testing.T) {
	eachCut(t, filled(t, testbed.Beanstalkd, 20), func(cut string) {
		old := testbed.Beanstalkd(t, "-b", cut, "-s", "4096")
		old.Dial().Put(0, 0, 60, body(21))
		old.Kill()
		if err := Prepare(t.Context(), cut, 4096, zerolog.Nop()); !errors.Is(err, ErrTwoLogs) {
			t.Fatalf("got %v, want a refusal", err)
		}
		_, err := Repair(t.Context(), cut)
		check(t, err)

		s := testbed.Start(t, "-b", cut)
		defer s.Kill()
		c, found := s.Dial(), map[string]bool{}
		for range number(t, c.Stats("stats")["current-jobs-ready"]) {
			_, data := c.Do("reserve")
			found[data] = true
		}
		for id := 1; id <= 21; id++ {
			if !found[body(id)] {
				t.Fatalf("job %d is lost", id)
			}
		}
	})
}

var killSteps = flag.Int("kill-steps", 3, "each run before a kill is longer than the last by one part in so many")

func TestKilledAgainAndAgain(t *testing.T) {
	const jobs = 600
	// killUntil gives each run a little longer, until one has got to the end.
	killUntil := func(t *testing.T, kept string, spawn func() *testbed.Process) {
		for wait := time.Millisecond; wait < testbed.Patience; wait += wait / time.Duration(*killSteps) {
			p := spawn()
			time.Sleep(wait)
			p.Kill()
			_, unswapped := os.Stat(kept)
			if _, err := os.Stat(filepath.Join(kept, "..", readyFolder)); unswapped == nil && errors.Is(err, fs.ErrNotExist) {
				return
			}
		}
		t.Fatal("no run got to the end")
	}
	test := func(t *testing.T, dir, kept string, spawn func() *testbed.Process, absent ...int) {
		originals := snapshot(t, dir)
		killUntil(t, filepath.Join(dir, kept), spawn)
		wantJobs(t, testbed.Start(t, "-b", dir).Dial(), jobs, absent...)
		wantFiles(t, filepath.Join(dir, kept), originals)
	}
	t.Run("import", func(t *testing.T) {
		dir := filled(t, testbed.Beanstalkd, jobs)
		test(t, dir, "beanstalkd.1", func() *testbed.Process { return testbed.Spawn(t, serveCommand(t, dir)) })
	})
	t.Run("repair", func(t *testing.T) {
		dir := filled(t, testbed.Start, jobs)
		spoil(t, dir, 7)
		test(t, dir, "before-repair.1", func() *testbed.Process { return testbed.Spawn(t, repairCommand(t, dir)) }, 7)
	})
}

func TestAFailedDraftChangesNothing(t *testing.T) {
	dir := filled(t, testbed.Start, 3)
	originals := snapshot(t, dir)
	files, err := finishAndList(dir)
	check(t, err)
	_, err = replace(dir, "kept", files, 4096, func(w *journal.Writer) error {
		w.UseID(1)
		return fs.ErrPermission
	})
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, dir, originals)
}
