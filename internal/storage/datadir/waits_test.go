package datadir

import (
	"testing"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/testbed"
	"beanpole/tube"
)

// expectNoWaitBefore requires that none of job 1's wait lies before some time.
func expectNoWaitBefore(t *testing.T, dir string, at tube.Time) {
	t.Helper()
	config := journal.Config{Dir: disk.Dir(dir), SegmentSize: minSegmentSize, SyncInterval: journal.SyncNever}
	log, scheduler, err := journal.Open(t.Context(), config, wallClock(), tube.Config{}, bodies.New())
	check(t, err)
	if job := scheduler.Describe(1); job.At-job.Waited < at {
		t.Errorf("its wait begins %d ns too early", at-job.At+job.Waited)
	}
	check(t, log.Close())
}

func TestTheWaitOfAnImportedJobStartsWithTheImport(t *testing.T) {
	dir := t.TempDir()
	old := testbed.Beanstalkd(t, "-b", dir)
	c := old.Dial()
	c.Put(0, 0, 60, "x")
	c.Expect("reserve", "RESERVED 1 1")
	c.Expect("release 1 0 0", "RELEASED")
	old.Kill()

	at := wallClock()
	testbed.Start(t, "-b", dir).Stop()
	expectNoWaitBefore(t, dir, at)
}

func TestARepairStartsAWaitFromBeforeTheDamageAnew(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 30)
		spoil(t, dir, 5)
		at := wallClock()
		run(t, repairCommand(t, dir), 0)
		expectNoWaitBefore(t, dir, at)
	})
}
