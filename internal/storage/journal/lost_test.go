package journal_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
	"beanpole/wal"
)

// lostSample is a log of format 2 in which job 2 has lost its body.
const lostSample = "testdata/version2-lost"

// Every later release must open this directory, and find the same in it.
func TestOpensALogWithALostBody(t *testing.T) {
	if *writeVersion2 {
		generateLostSample(t)
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(lostSample)))
	must(t, journal.Verify(disk.Dir(dir)))
	r, err := open(disk.Dir(dir), 4096, 0, version1Time)
	must(t, err)
	expectLostSample(t, r)
	must(t, r.journal.Close())
}

func TestARepairKeepsAJobWhoseBodyIsLost(t *testing.T) {
	var records [][]byte
	must(t, wal.Salvage(disk.Dir(lostSample), func(r wal.Record) error {
		records = append(records, slices.Clone(r.Data))
		return nil
	}, func(g wal.Gap) { t.Error(&g) }))
	// A delete cannot have lost a body, so the last record makes no sense.
	salvage, err := journal.Examine(logOf(t, 4096, append(records, []byte{11, 3, 1})), version1Time)
	must(t, err)
	expectLostSample(t, openRepaired(t, salvage))
}

func expectLostSample(t *testing.T, r *rig) {
	t.Helper()
	b := &backlog{bench: &bench{rig: r, t: t}}
	if job := b.Describe(2); job == nil || b.store.Damage(2) != bodies.Lost || job.Size != 0 || job.TTR != 3600 || job.Tube != tube.DefaultTube {
		t.Fatalf("job 2 is %+v", job)
	}
	b.work(1, 3)
	b.expect(2, tube.Buried, bodies.Lost)
}

func generateLostSample(t *testing.T) {
	t.Helper()
	b := newBacklog(t, 12)
	b.damageSecondJob()
	b.deleteRange(4, 12)
	b.rest(tube.Second)
	must(t, b.journal.Close())
	must(t, os.RemoveAll(lostSample))
	must(t, disk.Dir(lostSample).Make())
	for name, data := range b.dir.Files() {
		if name != "reserve" {
			must(t, os.WriteFile(filepath.Join(lostSample, name), data, 0o600))
		}
	}
}
