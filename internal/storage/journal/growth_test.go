package journal_test

import (
	"math"
	"strings"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

// Each of these makes a job's next copy longer than the stored one.
var growths = map[string]func(b *bench, id uint64){
	"a longer tube name": func(b *bench, id uint64) { b.Move(id, strings.Repeat("t", 200)) },
	"larger numbers": func(b *bench, id uint64) {
		b.ReserveJob(b.client, id)
		b.Release(b.client, id, math.MaxUint32, math.MaxUint32)
	},
}

func TestLiveDataIncludesGrowth(t *testing.T) {
	for name, grow := range growths {
		b := newBench(t, new(crashfs.Dir), segmentSize, 0)
		id := b.put(10)
		grow(b, id)
		b.pass()
		counted := b.journal.Stats().Live
		b = newBench(t, b.dir.Kill(), segmentSize, 0)
		replayed := b.journal.Stats().Live
		b.rewrite(id)
		if copied := b.journal.Stats().Live; counted != copied || replayed != copied {
			t.Errorf("%s: a copy takes %d bytes, but counted as %d, and as %d after a restart", name, copied, counted, replayed)
		}
	}
}

func TestGrowthLeavesRoomToEmptyAFullDisk(t *testing.T) {
	t.Parallel()
	for name, grow := range growths {
		for when, early := range map[string]bool{"before it fills": true, "once it is full": false} {
			t.Run(name+" "+when, func(t *testing.T) {
				b := newBench(t, new(crashfs.Dir), segmentSize, 0)
				b.dir.SetLimit(12 * segmentSize)
				var last uint64
				for id := b.put(0); id != 0; id = b.put(0) {
					if last = id; early && id <= 500 {
						grow(b, id)
					}
				}
				for id := last; id > 0 && !early && b.journal.Admission.Growth(); id-- {
					grow(b, id)
				}
				b.pass()

				b = newBench(t, b.dir.Kill(), segmentSize, 0)
				for id := last; id > 0; id-- { // the oldest segment dies last
					if b.admitted().ReserveJob(b.client, id) == nil || !b.admitted().Delete(b.client, id) {
						t.Fatalf("job %d is gone", id)
					}
				}
				if b.pass(); b.put(0) == 0 || !b.journal.Admission.Growth() {
					t.Errorf("the emptied queue still refuses: %s", &b.log)
				}
				must(t, b.idle(b.Now()+tube.Second))
			})
		}
	}
}
