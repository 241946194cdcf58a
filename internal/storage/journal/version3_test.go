package journal_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

var writeVersion3 = flag.Bool("write-version3", false, "write testdata/version3 anew; never once the format is released")

const (
	version3     = "testdata/version3"
	version3Text = "testdata/version3.txt"
)

var keyPolicies = []tube.Policy{
	{Match: "grouped", GroupBy: []string{"g"}},
	{Match: "unique", Unique: true},
	{Match: "both", GroupBy: []string{"g", "h.i"}, UniqueBy: "g", UniqueByAlso: []string{"n"}, ExpireAfter: day},
}

// Every later release must open this directory, and find the same in it. So the text also
// pins the ids of the rules.
func TestOpensFormatVersion3(t *testing.T) {
	if *writeVersion3 {
		generateVersion3(t)
	}
	want, err := os.ReadFile(version3Text)
	must(t, err)
	r := openSample(t, version3, keyPolicies...)
	if n := r.readKeys(); n > 0 {
		t.Errorf("the keys of %d jobs were read again", n)
	}
	closeSample(t, r, describeWithKeys(r), want)
}

func TestARepairAndAnExportKeepTheKeys(t *testing.T) {
	want, err := os.ReadFile(version3Text)
	must(t, err)
	for name, write := range map[string]func(*journal.Writer){
		"a repair": func(w *journal.Writer) {
			// A delete has no keys, and a group has a name.
			salvage, err := journal.Examine(logOf(t, 4096, append([][]byte{{12, 1, 0, 1, 'g', 3, 1}, {12, 1, 0, 0}}, recordsOf(t, version3)...)), version1Time)
			must(t, err)
			if must(t, salvage.CopyTo(w)); salvage.Malformed() != 2 {
				t.Errorf("%d records make no sense, want 2", salvage.Malformed())
			}
		},
		"an export": func(w *journal.Writer) {
			from, err := open(logOf(t, 4096, recordsOf(t, version3)), 4096, 0, version1Time, keyPolicies...)
			must(t, err)
			w.StoreAll(from.Scheduler, from.store, 0, journal.Config{})
		},
	} {
		dir := new(crashfs.Dir)
		w, err := journal.NewWriter(dir, 4096)
		must(t, err)
		write(w)
		must(t, w.Close())
		r, err := open(dir, 4096, 0, version1Time, keyPolicies...)
		must(t, err)
		if got := describeWithKeys(r); got != string(want) {
			t.Errorf("after %s, got\n%swant\n%s", name, got, want)
		}
	}
}

// describeWithKeys lists what format version 3 holds. It uses up an id.
func describeWithKeys(r *rig) string {
	var b strings.Builder
	for id := range r.LastID() + 1 {
		if j := r.Describe(id); j != nil {
			fmt.Fprintf(&b, "job %d has the group %q by %08x, and the fingerprint %x %t by %08x, and a timeout of %d\n",
				id, j.Group, j.GroupRule, j.Fingerprint.Hash, j.Fingerprint.ByDelay, j.UniqueRule, j.Timeout)
		}
	}
	fmt.Fprintf(&b, "the group 7 is paused: %t\n", r.IsGroupPaused("grouped", "7"))
	return b.String() + describeWithWaits(r)
}

// generateVersion3 must leave keys of each kind, before each kind of record that can have
// them. The text comes from the scheduler that wrote the log, so replay has no say in it.
func generateVersion3(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(version3))
	must(t, disk.Dir(version3).Make())
	r, err := open(disk.Dir(version3), 4096, 0, epoch, keyPolicies...)
	must(t, err)
	c := r.client
	for i, name := range []string{tube.DefaultTube, tube.DefaultTube, "grouped", "unique", "both", "both"} {
		r.Use(c, name)
		r.Put(c, 1, 0, 60, fmt.Appendf(nil, `{"g":%d}`, i))
	}
	keys := keysOf(nil, r.UsedKeyRules(c))
	keys.Fingerprint.ByDelay = true
	r.Scheduler.Put(c, &tube.NewJob{Delay: 900, TTR: 60, Timeout: 300, Keys: keys})
	r.Use(c, tube.DefaultTube)
	r.Scheduler.Put(c, &tube.NewJob{TTR: 5, Timeout: 30})
	r.Advance(r.Now()+tube.Second, 100)
	r.Release(c, r.ReserveJob(c, 5).ID, 2, 0)
	r.rewrite(5)
	r.Move(1, "grouped")
	r.Bury(c, r.ReserveJob(c, 2).ID, 3)
	r.Advance(r.Now()+tube.Second, 100)
	r.Move(2, "both")
	r.Move(6, "other") // it loses its keys
	r.readKeys()
	r.PauseGroup("grouped", "7", math.MaxUint32)
	must(t, r.journal.Close())
	must(t, os.RemoveAll(filepath.Join(version3, "reserve")))

	r.Advance(version1Time, 0)
	r.Use(c, tube.DefaultTube)
	must(t, os.WriteFile(version3Text, []byte(describeWithKeys(r)), 0o600))
}
