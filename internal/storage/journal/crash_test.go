package journal_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"beanpole/internal/test/crashfs"
)

var seeds = flag.Uint64("seeds", 1, "how many workloads of each kind the crash tests run")

// tinyCache has room for two pages of bodies.
const tinyCache = 36 << 10

var plans = map[string]plan{
	"small segments": {passes: 120, segmentSize: 4096, maxBody: 6000},
	"long segments":  {passes: 90, segmentSize: 12288, maxBody: 3000},
	"full disk":      {passes: 90, segmentSize: 4096, maxBody: 5000, diskSize: 36 << 10},
	"policies":       {passes: 70, segmentSize: 4096, maxBody: 5000, diskSize: 36 << 10, policies: policies},
	"groups":         {passes: 50, segmentSize: 4096, maxBody: 3000, policies: groupPolicies, groups: true},

	"tiny cache":            {passes: 70, segmentSize: 4096, maxBody: 5000, bodyCache: tinyCache},
	"tiny cache, full disk": {passes: 70, segmentSize: 4096, maxBody: 5000, bodyCache: tinyCache, diskSize: 36 << 10, policies: policies},
}

func forEachPlan(t *testing.T, test func(*testing.T, plan)) {
	t.Parallel()
	for name, p := range plans {
		for i, mode := range modes {
			for seed := range *seeds {
				p := p
				p.interval, p.seed = mode.interval, seed*uint64(len(modes))+uint64(i)
				t.Run(fmt.Sprint(name, " ", mode.name, " ", seed), func(t *testing.T) {
					t.Parallel()
					test(t, p)
				})
			}
		}
	}
}

// changesNothing picks the operations after which a crash leaves the same as before.
func changesNothing(op crashfs.Op) bool {
	return slices.Contains([]string{"List", "Find", "Open", "Size", "ReadAt", "Close"}, op.Method)
}

func TestCrashAtEveryOperation(t *testing.T) {
	forEachPlan(t, func(t *testing.T, p plan) {
		w, points := newWorld(p), uint64(0)
		crash := func(op crashfs.Op) {
			points++
			point, killed, cut := points, w.dir.Kill(), w.dir.PowerCut(points)
			w.whenNoted(func() {
				if err := w.check(killed, w.acknowledged); err != nil {
					t.Fatalf("killed before %v, point %d: %v", op, point, err)
				}
				if err := w.check(cut, w.durable); err != nil {
					t.Fatalf("power cut before %v, point %d: %v", op, point, err)
				}
			})
		}
		w.dir.Before = func(op crashfs.Op) error {
			if !changesNothing(op) {
				crash(op)
			}
			return nil
		}
		must(t, w.run())
		crash(crashfs.Op{Method: "the end"})

		migrated := w.migrated + w.journal.Stats().Migrated
		if *seeds == 1 && (migrated == 0 || p.diskSize > 0 && w.refused == 0) {
			t.Errorf("the workload is too mild: %d records compacted, %d puts refused", migrated, w.refused)
		}
		if *seeds == 1 && p.policies != nil && !slices.ContainsFunc(w.history, state.hasDeadLetter) {
			t.Error("the workload is too mild: no job became a dead letter, or expired to another tube")
		}
		if *seeds == 1 && p.groups && !slices.ContainsFunc(w.history, state.hasWaitedJob) {
			t.Error("the workload is too mild: no job has waited")
		}
		if *seeds == 1 && p.groups && w.keysRead == 0 {
			t.Error("the workload is too mild: no job has lacked keys")
		}
		if *seeds == 1 && p.passes >= 120 && w.deferred == 0 {
			t.Error("the workload is too mild: no record was deferred")
		}
		if p.bodyCache > 0 && w.read == 0 {
			t.Error("the workload is too mild: no body was read")
		}
		t.Logf("%d crashes", 2*points)
	})
}

func TestErrorAtEveryOperation(t *testing.T) {
	errDisk := errors.New("input/output error")
	forEachPlan(t, func(t *testing.T, p plan) {
		if p.groups {
			t.Skip("a file's errors are the same whatever the policies, and these checks are slow")
		}
		p.passes = 25 // each error takes a run of its own
		for point := 1; ; point++ {
			w, left, failed := newWorld(p), point, crashfs.Op{}
			w.dir.Before = func(op crashfs.Op) error {
				if left--; left != 0 {
					return nil
				}
				failed = op
				return errDisk
			}
			err := w.run()
			if left > 0 {
				must(t, err)
				t.Logf("%d errors", point-1)
				return
			}
			// A read of a body is tried again.
			if passed := err == nil && p.bodyCache > 0 && changesNothing(failed); !passed && !errors.Is(err, errDisk) {
				t.Fatalf("%v failed at point %d, and the journal said: %v", failed, point, err)
			}
			if w.rig != nil {
				_ = w.journal.Close() // as the server does on its way out
			}
			if err := errors.Join(w.check(w.dir.Kill(), w.acknowledged), w.check(w.dir.PowerCut(uint64(point)), w.durable)); err != nil {
				t.Fatalf("after %v failed at point %d: %v", failed, point, err)
			}
		}
	})
}

// check requires that a crashed directory holds a state of history, no older
// than the given one, and that it can be worked on and opened again.
func (w *world) check(dir *crashfs.Dir, oldest int) error {
	var untouched *crashfs.Dir
	if w.groups {
		untouched = dir.Kill()
	}
	r, err := open(dir, w.segmentSize, 0, w.later())
	if err != nil {
		return err
	}
	got := observe(r, w.lastID+1)
	if !r.journal.Admission.Change() {
		return fmt.Errorf("a worker is refused: %s", &r.log)
	}
	lastID := r.Put(r.client, 0, 0, 0, nil) // only a put can tell the next id
	r.Delete(r.client, lastID)
	got.lastID = lastID - 1
	if _, err := w.find(got, oldest, r.Now()); err != nil {
		return err
	}
	if w.groups {
		if err := got.checkGroups(untouched, w.segmentSize, w.later()); err != nil {
			return err
		}
	}
	if err := errors.Join(got.checkOrder(r), r.Commit()); err != nil {
		return err
	}

	if r, err = open(dir.PowerCut(lastID), w.segmentSize, 0, w.later()); err != nil {
		return fmt.Errorf("at the second restart: %w", err)
	}
	if jobs, id := r.Stats().Jobs, r.Put(r.client, 0, 0, 0, nil); jobs.Total() > 0 || id != lastID+1 {
		return fmt.Errorf("with all jobs deleted, a restart has %d and the next id %d, want %d", jobs.Total(), id, lastID+1)
	}
	return nil
}
