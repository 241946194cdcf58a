package journal_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

// A smallDisk is a bench on a disk that its jobs fill.
type smallDisk struct {
	*bench
	size, segmentSize int64
	mode              int
	bodyCache         int64 // from the next restart on
	jobs              []uint64
	policies          []tube.Policy
}

func newSmallDisk(t *testing.T, size, segmentSize int64, mode int) *smallDisk {
	t.Helper()
	d := &smallDisk{bench: newBench(t, new(crashfs.Dir), segmentSize, modes[mode].interval), size: size, segmentSize: segmentSize, mode: mode}
	d.dir.SetLimit(size)
	return d
}

func (d *smallDisk) restart(segmentSize int64) {
	d.pass()
	dir := d.dir.Kill()
	r, err := openWith(journal.Config{Dir: dir, SegmentSize: segmentSize, SyncInterval: modes[d.mode].interval, BodyCache: d.bodyCache}, d.Now(), d.policies...)
	must(d.t, err)
	d.bench, d.segmentSize = &bench{r, d.t, dir}, segmentSize
}

const day = 86400 * tube.Second

// reload changes the policies, and lets the scheduler catch up with them.
func (d *smallDisk) reload(policies ...tube.Policy) {
	d.policies = policies
	d.SetPolicies(policies)
	d.advance(0)
}

// wait lets a time pass, and runs the timers that are then due.
func (d *smallDisk) wait(span tube.Time) {
	d.advance(span)
	d.pass()
}

// advance is wait within one pass.
func (d *smallDisk) advance(span tube.Time) {
	now := d.Now() + span
	for d.Advance(now, 0); d.NextAlarm() <= now; {
		d.admitted().Advance(now, 32)
	}
}

// abandonAll has each job reserved and given back, neither of which can be refused.
func (d *smallDisk) abandonAll() {
	d.repeat(len(d.jobs), func(i int) bool { return d.admitted().ReserveJob(d.client, d.jobs[i]) != nil })
	d.Disconnect(d.client)
	d.client = d.Connect(1)
	d.wait(0)
}

// repeat runs a command until it fails or has run so many times, with a pass now and then.
func (d *smallDisk) repeat(times int, command func(i int) bool) {
	for i := 0; i < times && command(i); i++ {
		if i%64 == 63 {
			d.pass()
		}
	}
	d.pass()
}

func (d *smallDisk) add(size int) bool {
	id := d.put(size)
	if id != 0 {
		d.jobs = append(d.jobs, id)
	}
	return id != 0
}

func (d *smallDisk) fill(size int) { d.repeat(math.MaxInt, func(int) bool { return d.add(size) }) }

// finish has a worker reserve and delete the last jobs of the list.
func (d *smallDisk) finish(jobs int) {
	d.repeat(jobs, func(int) bool {
		id := d.jobs[len(d.jobs)-1]
		if d.jobs = d.jobs[:len(d.jobs)-1]; d.admitted().ReserveJob(d.client, id) == nil || !d.admitted().Delete(d.client, id) {
			d.t.Fatalf("job %d is gone", id)
		}
		return true
	})
}

func (d *smallDisk) pauseAndResume(times int) {
	d.repeat(times, func(int) bool {
		if d.journal.Admission.Growth() {
			d.Pause(tube.DefaultTube, 3600)
		}
		d.admitted().Pause(tube.DefaultTube, 0)
		return true
	})
}

// retry does what Symfony Messenger does with a job that has failed.
func (d *smallDisk) retry(i int) bool {
	size := int(d.admitted().ReserveJob(d.client, d.jobs[i]).Size)
	admitted := d.admitRetry(size)
	if admitted {
		d.jobs = append(d.jobs, d.Put(d.client, 0, 0, 3600, make([]byte, size)))
	}
	d.admitted().Delete(d.client, d.jobs[i])
	d.jobs = slices.Delete(d.jobs, i, i+1)
	return admitted
}

// workPastReadErrors has the oldest segment fail its reads for a while, in which workers
// finish as many of the other jobs as they may. It returns how often they were refused.
func (d *smallDisk) workPastReadErrors() (refused int) {
	oldest := d.journal.Stats().Oldest
	d.dir.Before = func(op crashfs.Op) error {
		if op.Method == "ReadAt" && op.Name == wal.SegmentName(oldest) {
			return errors.New("input/output error")
		}
		return nil
	}
	d.repeat(len(d.jobs), func(int) bool {
		id := d.jobs[len(d.jobs)-1]
		if d.journal.Segment(d.Describe(id).Receipt) == oldest {
			return false
		}
		if d.journal.Admission.Change() && d.ReserveJob(d.client, id) != nil && d.journal.Admission.Change() && d.Delete(d.client, id) {
			d.jobs = d.jobs[:len(d.jobs)-1]
		} else {
			refused++
		}
		return true
	})
	for range 20 { // each try of the compaction must leave its room as it was
		must(d.t, d.idle(d.Now()+tube.Second))
		d.Advance(d.Now()+11*tube.Second, 0)
		d.journal.Admission.Change()
	}
	d.dir.Before = nil
	d.Advance(d.Now()+11*tube.Second, 0)
	must(d.t, d.idle(d.Now()+tube.Second))
	d.Disconnect(d.client)
	d.client = d.Connect(1)
	return refused
}

// newFullDiskWithBacklog returns a full disk with more bodies than the cache holds.
func newFullDiskWithBacklog(t *testing.T) *smallDisk {
	d := newSmallDisk(t, 1<<20, 32<<10, 1)
	d.bodyCache = tinyCache
	d.restart(d.segmentSize)
	d.add(2 * tinyCache)
	d.fill(20)
	return d
}

func TestAFullDiskRecoversOnceItsOldestSegmentCanBeRead(t *testing.T) {
	t.Parallel()
	d := newFullDiskWithBacklog(t)
	if d.workPastReadErrors() == 0 {
		t.Fatal("the workers never ran out of room")
	}
	d.wantRecovery(d.segmentSize)
	d.finish(len(d.jobs))
}

func TestUnreadableJobsCanBeDeletedFromAFullDisk(t *testing.T) {
	t.Parallel()
	d := newFullDiskWithBacklog(t)
	d.dir.Before = func(op crashfs.Op) error {
		if op.Method == "ReadAt" && op.Name == wal.SegmentName(1) {
			return errors.New("input/output error")
		}
		return nil
	}
	for len(d.jobs) > 0 && d.journal.Admission.Change() {
		d.Delete(d.client, d.jobs[len(d.jobs)-1])
		d.jobs = d.jobs[:len(d.jobs)-1]
	}
	if len(d.jobs) == 0 {
		t.Fatal("the workers never ran out of room")
	}
	d.jobs = slices.DeleteFunc(d.jobs, func(id uint64) bool {
		return d.journal.Admission.Delete(id) && d.Delete(d.client, id)
	})
	if len(d.jobs) > 0 {
		t.Errorf("%d jobs cannot be deleted", len(d.jobs))
	}
}

// wantRecovery requires that garbage keeps no put out for good. A put may be
// refused only if the disk could not hold the live data, with the worst waste at
// the ends of segments, beside the copy of a segment of the given size.
func (d *smallDisk) wantRecovery(largestSegment int64) {
	d.t.Helper()
	for range 2 { // a refused put starts compaction
		if d.add(20) {
			return
		}
		must(d.t, d.idle(d.Now()+tube.Second))
	}
	stats := d.journal.Stats()
	need := stats.Live*9/8 + min(stats.Live, largestSegment) + 8*int64(len(d.jobs)) + 4096*int64(stats.Newest-stats.Oldest+12)
	if need < d.size {
		d.t.Fatalf("puts are refused at %+v, with %d of %d bytes used", stats, d.dir.Used(), d.size)
	}
}

func TestPutsResumeBesideALargeOldJob(t *testing.T) {
	t.Parallel()
	const kiB = 1024
	for name, run := range map[string]func(d *smallDisk){
		"small jobs come and go": func(d *smallDisk) {
			d.add(256 * kiB)
			d.fill(20)
			d.finish(len(d.jobs) - 1)
		},
		"a restart with a smaller segment size": func(d *smallDisk) {
			d.repeat(120, func(int) bool { return d.add(kiB) })
			d.restart(8 * kiB)
			d.fill(20)
			d.finish(len(d.jobs) - 120)
		},
		"pauses and resumes": func(d *smallDisk) {
			d.add(256 * kiB)
			d.pauseAndResume(25_000)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newSmallDisk(t, 1024*kiB, 128*kiB, 1)
			run(d)
			must(t, d.idle(d.Now()+tube.Second))
			before := len(d.jobs)
			if d.fill(kiB); len(d.jobs)-before < 350 {
				t.Errorf("only %d jobs fitted, at %+v", len(d.jobs)-before, d.journal.Stats())
			}
		})
	}
}

func TestRetriesGoOnWhenPutsHaveStopped(t *testing.T) {
	t.Parallel()
	for _, size := range []int{20, 1000, 5000} {
		d := newSmallDisk(t, 512<<10, segmentSize, 0)
		d.fill(size)
		d.repeat(500, func(i int) bool {
			if !d.retry(i * 7 % len(d.jobs)) {
				t.Fatalf("retry %d of %d bytes was refused at %+v", i, size, d.journal.Stats())
			}
			return true
		})

		// Copies whose originals stay use up the headroom, and no more.
		d.repeat(math.MaxInt, func(int) bool {
			return d.admitRetry(size) && d.Put(d.client, 0, 0, 60, make([]byte, size)) != 0
		})
		d.finish(len(d.jobs))
		if !d.add(size) {
			t.Errorf("puts of %d bytes do not resume", size)
		}
	}
}

func TestExpiryThatAReloadAddsLeavesRoomToEmptyAFullDisk(t *testing.T) {
	t.Parallel()
	for _, segmentSize := range []int64{4 << 10, 32 << 10, 10 << 20} {
		for _, size := range []int{0, 1000} {
			d := newSmallDisk(t, 512<<10, segmentSize, 0)
			d.fill(size)
			d.reload(tube.Policy{Match: "*", ExpireAfter: 365 * day})
			d.wait(300 * day)
			d.abandonAll()
			d.restart(segmentSize)

			// The waits of tiny jobs are too much for the margins. Such jobs expire late.
			d.wait(65*day - tube.Second)
			early := len(d.jobs) - d.JobCount()
			d.wait(tube.Second)
			late := d.JobCount()
			d.wait(300 * day)
			if early > 0 || late == len(d.jobs) || late > 0 && size > 0 || d.JobCount() > 0 {
				t.Errorf("-s %d: of %d jobs of %d bytes, %d expired early, %d late and %d never",
					segmentSize, len(d.jobs), size, early, late, d.JobCount())
			}
			if !d.add(size) {
				t.Errorf("-s %d: puts of %d bytes do not resume: %s", segmentSize, size, &d.log)
			}
		}
	}
}

// Compaction begins with the oldest segment, so garbage in later ones cannot pay for its growth.
func TestGrowthOfTheOldestJobsLeavesRoomToCopyThem(t *testing.T) {
	t.Parallel()
	for name, grow := range map[string]func(d *smallDisk){
		"expiry": func(d *smallDisk) {
			d.reload(tube.Policy{Match: tube.DefaultTube, ExpireAfter: day, ExpireTo: strings.Repeat("e", 200)})
			d.wait(day)
		},
		"moves": func(d *smallDisk) {
			for _, id := range d.jobs {
				_ = d.journal.Admission.Growth() && d.Move(id, strings.Repeat("t", 200))
			}
		},
		"keys": func(d *smallDisk) {
			d.reload(tube.Policy{Match: "*", GroupBy: []string{"g"}, Unique: true})
			d.readKeys()
		},
	} {
		for _, segmentSize := range []int64{4600, 16 << 10} {
			t.Run(fmt.Sprint(name, " ", segmentSize), func(t *testing.T) {
				d := newSmallDisk(t, 133<<10, segmentSize, 1)
				d.repeat(600, func(int) bool { return d.add(0) })
				d.fill(1000)
				for _, id := range d.jobs[600:] { // in one pass, so that their garbage stays
					d.admitted().Delete(d.client, id)
				}
				d.jobs = d.jobs[:600]
				grow(d)
				if d.finish(len(d.jobs)); !d.add(1000) {
					t.Errorf("puts do not resume: %s", &d.log)
				}
			})
		}
	}
}

// logUniform is as likely to return a number of any length.
func logUniform(random *rand.Rand, least, most int64) int64 {
	return int64(float64(least) * math.Pow(float64(most)/float64(least), random.Float64()))
}

func TestAFullDiskAlwaysRecovers(t *testing.T) {
	t.Parallel()
	var all []uint64
	for seed := range 80 * *seeds {
		all = append(all, seed)
	}
	// In these, the reserve has no block to spare and the log no garbage, when many records come at once.
	for _, seed := range append(all, 287, 317, 850) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := seeded(seed)
			size := logUniform(random, 96<<10, 768<<10)
			var largestSegment int64
			// Each of these bounds what one segment holds.
			noted := func(n int64) int64 {
				largestSegment = max(largestSegment, n+2048)
				return n
			}
			anySegmentSize := func() int64 { return noted(logUniform(random, 4096, 2*size)) }
			anyJobSize := func() int { return int(noted(logUniform(random, 16, size/2))) - 16 }
			d := newSmallDisk(t, size, anySegmentSize(), random.IntN(len(modes)))
			if seed%80 >= 60 {
				d.bodyCache = tinyCache
				d.restart(d.segmentSize)
			}
			steps := []func(){
				func() { d.add(anyJobSize()) },
				func() { d.fill(anyJobSize()) },
				func() { d.repeat(200, func(int) bool { return d.add(anyJobSize()) || true }) },
				func() { d.restart(anySegmentSize()) },
				func() { d.pauseAndResume(1000) },
				func() { d.finish(random.IntN(len(d.jobs) + 1)) },
				func() {
					random.Shuffle(len(d.jobs), func(a, b int) { d.jobs[a], d.jobs[b] = d.jobs[b], d.jobs[a] })
				},
				func() {
					d.repeat(min(len(d.jobs), 100), func(int) bool { return d.retry(random.IntN(len(d.jobs))) })
				},
				func() {
					largestSegment = size // records that grow make their segment's copy grow
					d.repeat(len(d.jobs), func(i int) bool {
						return d.journal.Admission.Growth() && d.Move(d.jobs[i], strings.Repeat("t", 1+random.IntN(200)))
					})
				},
				func() { // each record gains the time that its job has waited
					largestSegment = size
					d.reload(tube.Policy{Match: "*", ExpireAfter: 10_000 * day})
					d.wait(300 * day)
					d.abandonAll()
				},
				func() {
					largestSegment = size
					d.reload(tube.Policy{Match: "*", ExpireAfter: day, ExpireTo: strings.Repeat("e", 1+random.IntN(200))})
					d.wait(day)
					d.reload()
				},
			}
			steps = append(steps, func() { // each record gains keys
				largestSegment = size
				d.reload(tube.Policy{Match: "*", GroupBy: []string{fmt.Sprint(random.Int())}, Unique: true})
				d.readKeys()
				d.abandonAll()
				d.reload()
			})
			readsFailed := false
			if d.bodyCache > 0 && seed%2 == 0 {
				steps = append(steps, func() {
					d.fill(20)
					d.workPastReadErrors()
					readsFailed = true
				})
			}
			for range 12 {
				steps[random.IntN(len(steps))]()
				d.wantRecovery(largestSegment)
			}
			d.finish(len(d.jobs))
			must(t, d.idle(d.Now()+tube.Second))
			for range 2 {
				d.add(int(size/2) - 32<<10)
				must(t, d.idle(d.Now()+tube.Second))
			}
			if len(d.jobs) == 0 {
				t.Errorf("the emptied disk of %d bytes refuses a job of nearly half that, at %+v", size, d.journal.Stats())
			}
			if strings.Contains(d.log.String(), "refusing all") || d.store.Stats().FoundDamaged > 0 && !readsFailed || d.fetchMemory() > 0 {
				t.Error(&d.log)
			}
		})
	}
}

// admitRetry is a retry's admission as the server does it, with a commit after each step.
func (r *rig) admitRetry(size int) bool {
	for !r.journal.Admission.PrepareRetry(size) {
		_ = r.Commit() // an error is final, and the test's next commit meets it
		r.finishReads()
	}
	return r.journal.Admission.Retry(size)
}
