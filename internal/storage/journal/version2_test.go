package journal_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

var writeVersion2 = flag.Bool("write-version2", false, "write testdata/version2 anew; never once the format is released")

const (
	version2     = "testdata/version2"
	version2Text = "testdata/version2.txt"
)

// Every later release must open this directory, and find the same in it.
func TestOpensFormatVersion2(t *testing.T) {
	if *writeVersion2 {
		generateVersion2(t)
	}
	want, err := os.ReadFile(version2Text)
	must(t, err)
	r := openSample(t, version2)
	closeSample(t, r, describeWithWaits(r), want)
}

func TestARepairKeepsHowLongJobsHaveWaited(t *testing.T) {
	// The second record makes no sense.
	damaged := logOf(t, 4096, append([][]byte{{5, 1}, {9, 2}}, recordsOf(t, version2)...))
	salvage, err := journal.Examine(damaged, version1Time)
	must(t, err)
	r := openRepaired(t, salvage)
	want, err := os.ReadFile(version2Text)
	must(t, err)
	if got := describeWithWaits(r); got != string(want) || salvage.Malformed() != 1 {
		t.Errorf("with %d records dropped, got\n%swant\n%s", salvage.Malformed(), got, want)
	}
}

func TestAnExportKeepsHowLongJobsHaveWaited(t *testing.T) {
	from, err := open(logOf(t, 4096, recordsOf(t, version2)), 4096, 0, version1Time)
	must(t, err)
	dir := new(crashfs.Dir)
	w, err := journal.NewWriter(dir, 4096)
	must(t, err)
	w.StoreAll(from.Scheduler, from.store, 0, journal.Config{})
	must(t, w.Close())
	to, err := open(dir, 4096, 0, version1Time)
	must(t, err)
	if got, want := observe(to, 100), observe(from, 100); !want.hasWaitedJob() || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALogWithoutWaitsOrKeysStaysAtFormat1(t *testing.T) {
	p := plans["groups"]
	p.policies = []tube.Policy{{Match: "*", Ordered: true}}
	p.segmentSize = 1 << 20 // so that the log keeps all its records
	w := newWorld(p)
	must(t, w.run())
	var highest byte
	must(t, wal.Salvage(w.dir, func(r wal.Record) error {
		highest = max(highest, r.Data[0])
		return nil
	}, func(g wal.Gap) { t.Error(&g) }))
	if highest != 7 {
		t.Errorf("the highest kind of record is %d", highest)
	}
}

// describeWithWaits lists what format version 2 holds. It uses up an id.
func describeWithWaits(r *rig) (text string) {
	for _, j := range observe(r, 100).jobs {
		text += fmt.Sprintf("job %d has waited %d\n", j.id, j.Waited)
	}
	return text + describe(r)
}

// generateVersion2 must leave a job whose last record is of each new kind. The text
// comes from the scheduler that wrote the log, so replay has no say in it.
func generateVersion2(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(version2))
	must(t, disk.Dir(version2).Make())
	r, err := open(disk.Dir(version2), 4096, 0, epoch, tube.Policy{Match: "*", ExpireAfter: day})
	must(t, err)
	c := r.client
	for _, body := range []string{"copied", "released", "buried", "moved", "never reserved"} {
		r.Put(c, 1, 0, 60, []byte(body))
	}
	for id := range uint64(4) {
		r.Advance(r.Now()+tube.Second+1, 100)
		r.ReserveJob(c, id+1)
	}
	r.Release(c, 1, 2, 0)
	r.rewrite(1)
	r.Release(c, 2, 3, 900)
	r.Bury(c, 3, 4)
	r.Bury(c, 4, 5)
	r.Advance(r.Now()+7*tube.Second, 100)
	r.Move(4, "other") // it keeps the time of its burial, so its wait is negative
	must(t, r.journal.Close())
	must(t, os.RemoveAll(filepath.Join(version2, "reserve")))

	r.Advance(version1Time, 0)
	must(t, os.WriteFile(version2Text, []byte(describeWithWaits(r)), 0o600))
}

func openRepaired(t *testing.T, salvage *journal.Salvage) *rig {
	t.Helper()
	repaired := new(crashfs.Dir)
	w, err := journal.NewWriter(repaired, 4096)
	must(t, err)
	must(t, salvage.CopyTo(w))
	must(t, w.Close())
	r, err := open(repaired, 4096, 0, version1Time)
	must(t, err)
	return r
}
