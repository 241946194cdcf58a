package journal_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

var writeVersion1 = flag.Bool("write-version1", false, "write testdata/version1 anew; never once the format is released")

const (
	version1     = "testdata/version1"
	version1Text = "testdata/version1.txt"
	version1Time = epoch + 100*tube.Second // when it is opened
)

// Every later release must open this directory, and find the same in it.
func TestOpensFormatVersion1(t *testing.T) {
	if *writeVersion1 {
		generateVersion1(t)
	}
	want, err := os.ReadFile(version1Text)
	must(t, err)
	// Job 8 was reserved at the stop. The writer of the sample counted that reservation.
	want = bytes.Replace(want, []byte("counters=[2 1 0 0 0] attempts=2"), []byte("counters=[1 1 0 0 0] attempts=2"), 1)
	r := openSample(t, version1)
	closeSample(t, r, describe(r), want)
}

func TestTheSamplesHoldEveryKindThatTheDocsList(t *testing.T) {
	page, err := os.ReadFile("../../../docs/contributing/log-format.md")
	must(t, err)
	_, records, _ := strings.Cut(string(page), "## Records")
	records, _, _ = strings.Cut(records, "\n## ")
	var listed, held []byte
	for _, row := range regexp.MustCompile(`(?m)^\| (\d+) \|`).FindAllStringSubmatch(records, -1) {
		kind, err := strconv.ParseUint(row[1], 10, 8)
		must(t, err)
		listed = append(listed, byte(kind))
	}
	for _, record := range slices.Concat(recordsOf(t, version1), recordsOf(t, version2), recordsOf(t, lostSample), recordsOf(t, version3)) {
		held = append(held, record[0])
	}
	slices.Sort(held)
	if held = slices.Compact(held); !slices.Equal(held, listed) {
		t.Errorf("the samples hold the kinds %d, and the docs list %d", held, listed)
	}
}

// describe lists what format version 1 holds. It uses up an id.
func describe(r *rig) string {
	var b strings.Builder
	next := r.Put(r.client, 0, 0, 0, nil)
	for id := range next {
		if j := r.Describe(id); j != nil {
			body, _ := r.bodyOf(id)
			fmt.Fprintf(&b, "job %d: %s origin=%q %s pri=%d order=%d created=%d at=%d delay=%d ttr=%d counters=%d attempts=%d %q\n",
				id, j.Tube, j.Origin, j.State, j.Priority, j.Order, j.Created-epoch, j.At-epoch, j.Delay, j.TTR,
				[]uint32{j.Reserves, j.Timeouts, j.Releases, j.Buries, j.Kicks}, j.Attempts, body)
		}
	}
	fmt.Fprintf(&b, "notes: %v\nnext id: %d\n", observe(r, 0).notes, next)
	return b.String()
}

// generateVersion1 must leave a record of every kind. The text comes from the
// scheduler that wrote the log, so replay has no say in it.
func generateVersion1(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(version1))
	must(t, disk.Dir(version1).Make())
	r, err := open(disk.Dir(version1), 4096, 0, epoch, tube.Policy{Match: "frail", MaxAttempts: 1, DeadLetter: "failed"})
	must(t, err)
	c := r.client
	wait := func(seconds tube.Time) {
		r.Advance(r.Now()+seconds*tube.Second, 100)
		must(t, r.Commit())
	}

	r.Put(c, 1<<32-1, 0, 60, []byte("ready"))
	r.Put(c, 2, 600, 1<<32-1, []byte("\x00\r\n\xff"))
	r.Use(c, "mail")
	r.Pause("mail", 3600)
	for _, body := range []string{"buried last", "buried first", "kicked", "timed out", "released", ""} {
		wait(1)
		r.ReserveJob(c, r.Put(c, 3, 0, 30, []byte(body)))
	}
	for range 7 { // compaction moves the jobs, and the log's start
		r.Delete(c, r.Put(c, 0, 0, 1, make([]byte, 1500)))
		wait(1)
	}
	r.Bury(c, 4, 4)
	r.Bury(c, 3, 5)
	r.Bury(c, 5, 6)
	r.KickJob(5)
	r.Release(c, 7, 7, 900)
	wait(30)
	r.ReserveJob(c, 8)
	r.Move(1, "moved")
	r.Pause(tube.DefaultTube, 7200)
	r.Pause(tube.DefaultTube, 0)
	r.SetSchedules(map[string]uint32{scheduleName: 1<<32 - 1, "removed": 1}, r.Now()-1)
	r.SetSchedules(map[string]uint32{scheduleName: 1<<32 - 1}, r.Now())
	r.Fire(&tube.Run{Schedule: scheduleName, At: r.Now(), Tube: "frail", Job: tube.NewJob{TTR: 5, Body: []byte("dead letter")}})
	r.Release(c, r.ReserveJob(c, r.Schedule(scheduleName).Job).ID, 9, 0)
	r.Delete(c, r.Put(c, 0, 0, 1, nil))
	must(t, r.journal.Close())
	must(t, os.RemoveAll(filepath.Join(version1, "reserve")))

	r.Advance(version1Time, 0)
	r.Disconnect(c)
	r.client = r.Connect(2)
	must(t, os.WriteFile(version1Text, []byte(describe(r)), 0o600))
}

// openSample verifies and opens a copy of a sample directory.
func openSample(t *testing.T, sample string, policies ...tube.Policy) *rig {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(sample)))
	must(t, journal.Verify(disk.Dir(dir)))
	r, err := open(disk.Dir(dir), 4096, 0, version1Time, policies...)
	must(t, err)
	return r
}

// closeSample requires that a sample was described as wanted, and that nothing was logged.
func closeSample(t *testing.T, r *rig, got string, want []byte) {
	t.Helper()
	if got != string(want) || r.log.Len() > 0 {
		t.Errorf("got\n%swant\n%sThe log says: %s", got, want, &r.log)
	}
	must(t, r.journal.Close())
}
