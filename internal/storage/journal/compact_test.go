package journal_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

const segmentSize = 32768

// churn puts and deletes jobs of a size, beside a backlog that stays.
func churn(backlog, backlogSize, size int) func(b *bench) func() {
	return func(b *bench) func() {
		for range backlog {
			id := b.put(backlogSize)
			b.ReserveJob(b.client, id)
			b.Bury(b.client, id, 0)
			b.pass()
		}
		var id uint64
		return func() {
			if b.Delete(b.client, id) {
				return
			}
			id = b.put(size)
		}
	}
}

// Each load sets a queue up, and returns one step of its work.
var loads = map[string]func(b *bench) func(){
	"one old buried job":         churn(1, 10, 500),
	"a backlog of empty jobs":    churn(3000, 0, 500),
	"a backlog of half segments": churn(20, segmentSize/2, 500),
	"a backlog of large bodies":  churn(8, 3*segmentSize, 500),
	"endless releases": func(b *bench) func() {
		for range 20 {
			b.put(100)
		}
		return func() {
			for id := range uint64(20) {
				b.ReserveJob(b.client, id+1)
				b.Release(b.client, id+1, 0, 60)
			}
		}
	},
	"endless pauses": func(b *bench) func() {
		b.Use(b.client, "old")
		b.Pause("old", 3600)
		return func() {
			for range 20 {
				b.Pause(tube.DefaultTube, 60)
			}
		}
	},
}

// The bound follows the live data down only as fast as files can be removed,
// so under load it is measured against the most that there has been.
func TestTheDirectoryStaysInProportion(t *testing.T) {
	t.Parallel()
	for name, load := range loads {
		for _, mode := range modes {
			t.Run(name+" "+mode.name, func(t *testing.T) {
				b := newBench(t, new(crashfs.Dir), segmentSize, mode.interval)
				step := load(b)
				var live, peak int64
				b.dir.Before = func(crashfs.Op) error {
					peak = max(peak, b.dir.Size())
					return nil
				}
				// Until all that was there at first has been compacted twice.
				for last := 4*b.journal.Stats().Newest + 6; b.journal.Stats().Oldest < last; {
					step()
					live = max(live, b.journal.Stats().Live)
					if b.pass(); peak > 2*live+3*segmentSize {
						t.Fatalf("the directory took %d bytes for %d live, over the bound by %d", peak, live, peak-2*live-3*segmentSize)
					}
				}
				must(t, b.idle(b.Now()+tube.Second))
				if used, live := b.dir.Size(), b.journal.Stats().Live; used > 2*live+3*segmentSize {
					t.Errorf("at rest, the directory takes %d bytes for %d live", used, live)
				}
			})
		}
	}
}

// The reserve has room to copy a job that is most of the live data, and while the
// job is copied it is there twice. Each adds the job's size to the bound.
func TestOneHugeJobAddsItsOwnSize(t *testing.T) {
	const size = 10 * segmentSize
	for name, c := range map[string]struct {
		load  func(*bench) func()
		extra int64
	}{
		"passing through": {churn(100, 100, size), size},
		"being copied":    {churn(1, size, 500), 2 * size},
	} {
		for _, mode := range modes {
			b := newBench(t, new(crashfs.Dir), segmentSize, mode.interval)
			var live int64
			for step := c.load(b); b.journal.Stats().Oldest < 25; {
				step()
				live = max(live, b.journal.Stats().Live)
				if b.pass(); b.dir.Size() > 2*live+3*segmentSize+c.extra {
					t.Fatalf("%s, %s: the directory takes %d bytes for %d live", name, mode.name, b.dir.Size(), live)
				}
			}
			if b.journal.Stats().Migrated == 0 {
				t.Errorf("%s, %s: nothing was compacted", name, mode.name)
			}
		}
	}
}

func TestAnIdleServerCompactsInSlices(t *testing.T) {
	const jobs, size = 4000, 1000
	b := newBench(t, new(crashfs.Dir), 4*segmentSize, 0)
	for range jobs {
		b.put(size)
	}
	for id := range uint64(jobs) {
		if id%4 != 0 {
			b.Delete(b.client, id+1)
		}
	}
	must(t, b.journal.Close())

	b = newBench(t, b.dir, 4*segmentSize, 0)
	b.pass()
	if n := b.journal.Stats().Migrated; n == 0 || n > jobs/4/2 {
		t.Errorf("one pass copied %d of %d jobs", n, jobs/4)
	}
	must(t, b.idle(b.Now()))
	live := b.journal.Stats().Live
	if live < jobs/4*size || live > jobs/4*(size+80) || b.dir.Size() > 2*live+12*segmentSize {
		t.Errorf("the directory takes %d bytes for %d live", b.dir.Used(), live)
	}
}

func TestAFullDiskRefusesOnlyPuts(t *testing.T) {
	t.Parallel()
	for _, mode := range modes {
		for _, size := range []int{0, 1000, 2 * segmentSize} {
			b := newBench(t, new(crashfs.Dir), segmentSize, mode.interval)
			b.dir.SetLimit(int64(4*segmentSize + 13*size))
			for round := range 3 {
				var ids []uint64
				for id := b.put(size); id != 0; id = b.put(size) {
					if ids = append(ids, id); len(ids)%16 == 0 {
						b.pass()
					}
				}
				b.pass()
				if len(ids) < 8 || !strings.Contains(b.log.String(), "refusing puts") {
					t.Fatalf("%s: round %d took %d jobs of %d bytes, and logged %q", mode.name, round, len(ids), size, &b.log)
				}

				// Another program takes what is left, and the server restarts.
				b.dir.SetLimit(b.dir.Used())
				b = newBench(t, b.dir.Kill(), segmentSize, mode.interval)
				for i := range 2000 { // workers write more than the reserve holds
					id := ids[i%len(ids)]
					if b.admitted().ReserveJob(b.client, id) == nil || !b.admitted().Release(b.client, id, 0, 0) {
						t.Fatalf("job %d is gone", id)
					}
					if i%50 == 0 {
						b.pass()
					}
				}
				for _, id := range ids {
					b.admitted().Delete(b.client, id)
				}
				b.pass()
			}
		}
	}
}
