package journal_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"

	"beanpole/internal/test/testbed"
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
	store   *bodies.Store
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
	r = &rig{store: bodies.New()}
	config.Background, config.Log = func(run func()) { r.sync = run }, zerolog.New(&r.log)
	config.Reads = bodies.Config{Background: func(run func()) { r.reads = append(r.reads, run) }, Recovered: r.putBack}
	if r.journal, r.Scheduler, err = journal.Open(context.Background(), config, now, tube.Config{Policies: policies}, r.store); err != nil {
		return nil, err
	}
	r.client = r.Connect(1)
	return r, nil
}

func (r *rig) putBack(id uint64, wasSetAside bool) {
	if wasSetAside && r.journal.Admission.Change() {
		r.KickJob(id)
	}
}

// Commit ends a pass of the loop.
func (r *rig) Commit() error {
	err := r.journal.Commit(r.Now())
	if err == nil {
		r.store.Start(r.Now())
	}
	return err
}

func (r *rig) deliver()            { r.store.Deliver(r.Now()) }
func (r *rig) nextWork() tube.Time { return min(r.journal.NextCommit(), r.store.NextWork()) }

// fetchMemory returns what the store holds outside its cache, while no body is damaged.
func (r *rig) fetchMemory() int64 { return r.store.Memory() - r.store.Stats().Bytes }

// finishReads reports whether there was a read to finish.
func (r *rig) finishReads() bool {
	reads := r.reads
	r.reads = nil
	for _, run := range reads {
		run()
	}
	r.deliver()
	return len(reads) > 0
}

// bodyOf returns a copy of a job's body, which it reads at once if need be.
func (r *rig) bodyOf(id uint64) (body []byte, ok bool) {
	if r.store.Lacks(id) {
		f := r.store.Fetch(bodies.ForWorker, []uint64{id}, nil)
		defer f.Release()
		f.Wait()
		r.deliver()
	}
	body, ok = r.store.Bytes(id)
	return bytes.Clone(body), ok
}

// keysOf stands in for the readers of payloads. The rules may be nil.
func keysOf(body []byte, rules *tube.KeyRules) (keys tube.Keys) {
	if rules != nil && rules.Group.ID != 0 {
		keys.Group, keys.GroupRule = groupIn(body), rules.Group.ID
	}
	if rules != nil && rules.Unique.ID != 0 {
		hash := sha256.Sum256(body)
		keys.Fingerprint.Hash, keys.UniqueRule = [12]byte(hash[:]), rules.Unique.ID
	}
	return keys
}

// Put reads the job's keys, as the engine does.
func (r *rig) Put(c *tube.Client, priority, delay, ttr uint32, body []byte) uint64 {
	return r.Scheduler.Put(c, &tube.NewJob{Priority: priority, Delay: delay, TTR: ttr, Body: body, Keys: keysOf(body, r.UsedKeyRules(c))})
}

// readKeys gives keys to the jobs that lack them, many for one admission. It returns their number.
func (r *rig) readKeys() (count int) {
	for searching := true; searching && r.MayLackKeys(); {
		var ids []uint64
		searching = r.FindKeyless(func(job *tube.Job) bool {
			ids = append(ids, job.ID)
			return len(ids) < 256
		}) || len(ids) > 0 || r.MayLackKeys() && r.NextAlarm() > r.Now()
		r.journal.Admission.Change() // keys cannot be refused
		for _, id := range ids {
			body, ok := r.bodyOf(id)
			r.SetKeys(id, new(keysOf(body, r.KeyRules(r.Describe(id).Tube))), !ok)
		}
		count += len(ids)
	}
	return count
}

// Reserve waits for the body, and passes over damaged ones, as a connection does.
func (r *rig) Reserve(c *tube.Client, until tube.Time) (tube.Outcome, *tube.Job) {
	for {
		outcome, job := r.Scheduler.Reserve(c, until)
		if job == nil {
			return outcome, nil
		}
		if job = r.awaitBody(c, job.ID); job != nil {
			return outcome, job
		}
	}
}

// ReserveJob does so too, but leaves a job alone whose body cannot be read.
func (r *rig) ReserveJob(c *tube.Client, id uint64) *tube.Job {
	if r.Describe(id) == nil {
		return nil
	}
	if _, ok := r.bodyOf(id); !ok {
		return nil
	}
	return r.Scheduler.ReserveJob(c, id)
}

func (r *rig) awaitBody(c *tube.Client, id uint64) *tube.Job {
	if _, ok := r.store.Bytes(id); ok {
		return r.Describe(id)
	}
	r.Postpone(c, id)
	if _, ok := r.bodyOf(id); !ok && r.SetAside(id) {
		r.store.MarkSetAside(id)
	}
	return r.Confirm(c)
}

// rewrite copies a job to the end of the log.
func (r *rig) rewrite(id uint64) {
	body, _ := r.bodyOf(id)
	r.SetReceipt(id, r.journal.Copy(r.Describe(id), body))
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
			if r.nextWork() > until {
				return nil
			}
			r.Advance(r.nextWork(), 0)
		}
		if err := r.Commit(); err != nil {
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
	must(b.t, b.Commit())
}

// put returns zero if it is refused.
func (b *bench) put(size int) uint64 {
	if !b.journal.Admission.Put(size) {
		return 0
	}
	return b.Put(b.client, 0, 0, 3600, bytes.Repeat([]byte{'x'}, size))
}

// admitted is the scheduler, for one command that the journal must have room for.
func (b *bench) admitted() *rig {
	b.t.Helper()
	if !b.journal.Admission.Change() {
		b.t.Fatalf("a worker was refused at %+v, with %d bytes used: %s", b.journal.Stats(), b.dir.Used(), &b.log)
	}
	return b.rig
}

var must = testbed.Check

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
