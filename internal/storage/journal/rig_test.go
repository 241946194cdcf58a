package journal_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

const (
	epoch    = 1_800_000_000 * tube.Second
	interval = 50 * time.Millisecond
)

var modes = []struct {
	name     string
	interval time.Duration
}{{"f0", 0}, {"f50", interval}, {"F", journal.SyncNever}}

// A rig is the real journal and scheduler, driven as the event loop drives
// them, but with a clock and background syncs that move only when told to.
type rig struct {
	*tube.Scheduler
	journal *journal.Journal
	client  *tube.Client
	sync    func()   // the background sync that has yet to run
	reads   []func() // likewise
	log     bytes.Buffer
}

func open(dir wal.Dir, segmentSize int64, interval time.Duration, now tube.Time, policies ...tube.Policy) (*rig, error) {
	return openWith(journal.Config{Dir: dir, SegmentSize: segmentSize, SyncInterval: interval}, now, policies...)
}

// fewIDs are soon used up. A state is also observed id by id, so it must not jump far.
const fewIDs = 16

func openWithFewIDs(config journal.Config, now tube.Time, policies ...tube.Policy) (*rig, error) {
	config.SetIDsAhead(fewIDs)
	return openWith(config, now, policies...)
}

func openWith(config journal.Config, now tube.Time, policies ...tube.Policy) (r *rig, err error) {
	r = new(rig)
	config.Background, config.Log = func(run func()) { r.sync = run }, zerolog.New(&r.log)
	if r.journal, r.Scheduler, err = journal.Open(context.Background(), config, now, tube.Config{Policies: policies}); err != nil {
		return nil, err
	}
	r.journal.StartReadsWith(func(run func()) { r.reads = append(r.reads, run) })
	r.client, r.sync = r.Connect(1), nil // any reads of the start are over
	return r, nil
}

// finishReads reports whether there was a read to finish.
func (r *rig) finishReads() bool {
	reads := r.reads
	r.reads = nil
	for _, run := range reads {
		run()
	}
	r.journal.Deliver()
	return len(reads) > 0
}

// fetch has a job's body read at once, if it is absent. The fetch may be nil.
func (r *rig) fetch(id uint64) *journal.Fetch {
	if job := r.Describe(id); job == nil || !job.Absent {
		return nil
	}
	f := r.journal.Fetch([]uint64{id}, func(*journal.Fetch) {})
	f.Wait()
	r.journal.Deliver()
	return f
}

// Reserve waits for absent bodies, as a connection does.
func (r *rig) Reserve(c *tube.Client, until tube.Time) (tube.Outcome, *tube.Job) {
	outcome, job := r.Scheduler.Reserve(c, until)
	for outcome == tube.Offered {
		f := r.fetch(c.Offer())
		outcome, job = r.Accept(c)
		f.Release()
	}
	return outcome, job
}

// ReserveJob does so too.
func (r *rig) ReserveJob(c *tube.Client, id uint64) *tube.Job {
	defer r.fetch(id).Release()
	return r.Scheduler.ReserveJob(c, id)
}

func (r *rig) jobCount() int {
	jobs := r.Stats().Jobs
	return jobs.Total()
}

// finishSync reports whether there was a sync to finish.
func (r *rig) finishSync() bool {
	run := r.sync
	if r.sync = nil; run != nil {
		run()
	}
	return run != nil
}

// idle runs the loop of a server without clients, whose disk takes no time,
// until the given time. Such a loop commits only if it is woken.
func (r *rig) idle(until tube.Time) error {
	for range 10_000 {
		if read := r.finishReads(); !r.finishSync() && !read {
			if r.journal.NextCommit() > until {
				return nil
			}
			r.Advance(r.journal.NextCommit(), 0)
		}
		if err := r.journal.Commit(); err != nil {
			return err
		}
	}
	panic("an idle journal does not come to rest")
}

// A bench is a rig for tests in which nothing may fail.
type bench struct {
	*rig
	t   *testing.T
	dir *crashfs.Dir
}

func newBench(t *testing.T, dir *crashfs.Dir, segmentSize int64, interval time.Duration) *bench {
	t.Helper()
	r, err := open(dir, segmentSize, interval, epoch)
	must(t, err)
	return &bench{r, t, dir}
}

// pass ends a pass of the loop. A sync that it begins lasts until the next.
func (b *bench) pass() {
	b.t.Helper()
	b.finishSync()
	b.finishReads()
	b.Advance(b.Now()+tube.Time(time.Millisecond), 0)
	must(b.t, b.journal.Commit())
}

// put returns zero if it is refused.
func (b *bench) put(size int) uint64 {
	if !b.journal.AdmitPut(size) {
		return 0
	}
	return b.Put(b.client, 0, 0, 3600, bytes.Repeat([]byte{'x'}, size))
}

// admitted is the scheduler, for one command that the journal must have room for.
func (b *bench) admitted() *rig {
	b.t.Helper()
	if !b.journal.AdmitChange() {
		b.t.Fatalf("a worker was refused at %+v, with %d bytes used: %s", b.journal.Stats(), b.dir.Used(), &b.log)
	}
	return b.rig
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
