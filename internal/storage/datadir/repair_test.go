package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/test/testbed"
	"beanpole/wal"
)

// spoil damages a job's record in a way that both formats can detect.
func spoil(t *testing.T, dir string, id int) (file string) {
	t.Helper()
	return edit(t, dir, id, func(data []byte, at int) { copy(data[at-10:], "overwritten") })
}

// refuseThenRepair returns a client of the server that starts after the repair.
func refuseThenRepair(t *testing.T, dir, refusal string, report ...string) *testbed.Client {
	t.Helper()
	originals := snapshot(t, dir)
	run(t, serveCommand(t, dir), 1, refusal, "beanpole repair "+dir)
	wantFiles(t, dir, originals)

	kept := filepath.Join(dir, "before-repair.1")
	run(t, repairCommand(t, dir), 0, append(report, kept)...)
	wantFiles(t, kept, originals)
	return testbed.Start(t, "-b", dir).Dial()
}

func bothServers(t *testing.T, test func(t *testing.T, start starter)) {
	t.Run("log", func(t *testing.T) { test(t, testbed.Start) })
	t.Run("binlog", func(t *testing.T) { test(t, testbed.Beanstalkd) })
}

func TestRepairSavesWhatFollowsDamage(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 60)
		file := spoil(t, dir, 5)
		spoil(t, dir, 6)
		spoil(t, dir, 40)
		c := refuseThenRepair(t, dir, file+" is damaged at offset ", file+": lost ", ": 5-6, 40.", "Jobs saved: 57.")
		wantJobs(t, c, 60, 5, 6, 40)
		if id := c.Put(0, 0, 60, "new"); number(t, id) <= 60+idMargin {
			t.Errorf("the next id is %s", id)
		}
	})
}

func TestRepairGetsPastAMissingFile(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 60)
		var absent []int
		file := edit(t, dir, 25, func([]byte, int) {})
		for id := 1; id <= 60; id++ {
			if edit(t, dir, id, func([]byte, int) {}) == file {
				absent = append(absent, id)
			}
		}
		check(t, os.Remove(filepath.Join(dir, file)))
		c := refuseThenRepair(t, dir, "the file is missing", fmt.Sprintf(": %d-%d.", absent[0], absent[len(absent)-1]))
		wantJobs(t, c, 60, absent...)
	})
}

func TestRepairLeavesASoundDirectoryAlone(t *testing.T) {
	bothServers(t, func(t *testing.T, start starter) {
		dir := filled(t, start, 30)
		originals := snapshot(t, dir)
		run(t, repairCommand(t, dir), 0, "Nothing needs repair. Jobs: 30.")
		wantFiles(t, dir, originals)
	})
	run(t, repairCommand(t, t.TempDir()), 1, "neither a log nor a binlog")
	run(t, repairCommand(t, filepath.Join(t.TempDir(), "typo")), 1, "cannot repair")
}

func TestRepairOfAnUnknownBinlogVersion(t *testing.T) {
	dir := filled(t, testbed.Beanstalkd, 30)
	edit(t, dir, 20, func(data []byte, _ int) { data[0] = 9 })
	wantJobs(t, refuseThenRepair(t, dir, "its version is 9", "Jobs saved: 30."), 30)
}

func TestRepairKeepsStatesDeletesAndPauses(t *testing.T) {
	dir := filled(t, testbed.Start, 30)
	s := testbed.Start(t, "-b", dir, "-s", "4096")
	c := s.Dial()
	c.Expect("delete 3", "DELETED")
	c.Do("reserve-job 4")
	c.Expect("bury 4 9", "BURIED")
	c.Expect("pause-tube default 5000", "PAUSED")
	s.Stop()

	spoil(t, dir, 2)
	c = refuseThenRepair(t, dir, "is damaged", "lost: 2.")
	c.Expect("peek 3", "NOT_FOUND")
	if job := c.Stats("stats-job 4"); job["state"] != "buried" || job["pri"] != "9" || job["reserves"] != "1" {
		t.Errorf("job 4 is %v", job)
	}
	if stats := c.Stats("stats-tube default"); stats["pause"] != "5000" || stats["current-jobs-ready"] != "27" {
		t.Errorf("the tube is %v", stats)
	}
}

func appendRecord(t *testing.T, dir string, data ...byte) {
	t.Helper()
	log, _, err := wal.Open(disk.Dir(dir), 4096, func(wal.Record) error { return nil })
	check(t, err)
	log.Append(data, nil)
	check(t, log.Close())
}

func TestRepairDropsAMalformedRecord(t *testing.T) {
	dir := filled(t, testbed.Start, 3)
	appendRecord(t, dir, 1, 2) // a job that ends after its id
	wantJobs(t, refuseThenRepair(t, dir, "makes no sense", "make no sense: 1."), 3)
}

func TestRepairRefusesANewerLogUntouched(t *testing.T) {
	for name, renew := range map[string]func(dir string){
		"a record's kind": func(dir string) { appendRecord(t, dir, 250) },
		"a file's version": func(dir string) {
			edit(t, dir, 30, func(data []byte, _ int) { data[8], data[28] = 99, data[28]+1 })
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t, testbed.Start, 30)
			renew(dir)
			spoil(t, dir, 2)
			originals := snapshot(t, dir)
			run(t, repairCommand(t, dir), 1, "newer version")
			wantFiles(t, dir, originals)
		})
	}
}
