package journal

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

// These tests drive each part of a journal without a scheduler.

func emptyLog(t *testing.T) (*wal.Log, *crashfs.Dir) {
	t.Helper()
	dir := new(crashfs.Dir)
	log, _, err := wal.Open(dir, blockSize, nil)
	if err != nil {
		t.Fatal(err)
	}
	return log, dir
}

func recorderOf(log *wal.Log) *recorder {
	l := newLedger()
	l.beginAt(log)
	return newRecorder(log, l, &budget{log: log, ledger: l, segmentSize: blockSize}, new(Syncer), idLimit{}, zerolog.Nop())
}

func TestASyncerGivesAPutTheFirstSyncThatBeginsAfterIt(t *testing.T) {
	log, _ := emptyLog(t)
	var running []func()
	s := &Syncer{log: log, interval: time.Hour, forPuts: true, background: func(run func()) { running = append(running, run) }}
	put := func() uint64 {
		log.Append([]byte{kindJob}, nil)
		number := s.AfterPut()
		if err := s.commit(0); err != nil {
			t.Fatal(err)
		}
		return number
	}
	if got := []uint64{put(), put(), put()}; !slices.Equal(got, []uint64{1, 2, 2}) || len(running) != 1 || s.due() != tube.Never {
		t.Fatalf("the puts wait for the syncs %d, of which %d run", got, len(running))
	}
	running[0]()
	if s.collect(); s.Ended() != 1 || s.due() != 0 {
		t.Fatalf("sync %d has ended, and the next is due at %d", s.Ended(), s.due())
	}
	if s.WaitForPuts(); s.Ended() != 2 || log.Unsynced() {
		t.Errorf("sync %d has ended", s.Ended())
	}
}

func TestALedgerCountsEachRecordOnceInItsSegment(t *testing.T) {
	l := newLedger()
	l.oldest = 1<<32 - 1 // receipts have only the low bits
	old, copied, key := receipt(l.oldest, 0, 100), receipt(l.oldest+1, 0, 110), noteKey{kind: kindPause, name: "a"}
	l.keepJob(7, old)
	l.keepNote(key, note{stored: receipt(l.oldest, 100, 20)})
	l.keepNote(key, note{stored: receipt(l.oldest+1, 110, 30)})
	if l.live != 130 || l.first().live != 100 || !l.inOldest(old) || l.inOldest(copied) {
		t.Fatalf("%d bytes are live, %d of them in the oldest segment", l.live, l.first().live)
	}
	l.forget(old)
	l.keepJob(7, copied)
	if l.dropOldest(); l.live != 140 || l.first().live != 140 || l.records != 2 || l.lastID != 7 || !l.inOldest(copied) {
		t.Errorf("the ledger is %+v", l)
	}
}

func TestARecorderDefersWhatAnAdmissionHasNotPaidFor(t *testing.T) {
	for _, filled := range []int{0, blockSize - 200} {
		log, _ := emptyLog(t)
		r := recorderOf(log)
		r.Pause("a", 60, tube.Second)
		log.Append([]byte{kindJob}, make([]byte, filled))
		before, _ := log.Size()
		for id := range uint64(200) {
			r.Delete(id+1, tube.Receipt{})
		}
		r.Pause("a", 0, 0)
		after, _ := log.Size()
		const overshoot = 64 // a record, and a segment's header
		if after-before > int64(min(maxUnadmitted, blockSize-filled)+overshoot) || int(r.written)+len(r.deferred) != 202 {
			t.Errorf("after %d bytes, %d records took %d more, and %d are deferred", filled, r.written, after-before, len(r.deferred))
		}
		if last := r.deferred[len(r.deferred)-1]; last[0] != kindPause {
			t.Error("the end of the pause has overtaken the deletes")
		}
	}
}

func TestARecorderLeavesOutKeysThatItHasNoRoomFor(t *testing.T) {
	log, dir := emptyLog(t)
	r, job := recorderOf(log), &tube.Job{ID: 1, Tube: "a"}
	job.Receipt = r.Store(job, nil)
	job.Keys = tube.Keys{Group: "g", GroupRule: 1}
	for _, limit := range []int64{dir.Used(), 0} {
		dir.SetLimit(limit)
		if grown := r.Move(job).Size > job.Receipt.Size; grown != (limit == 0) || grown != (r.head[0] == kindKeys) {
			t.Errorf("with the limit %d, the record is %d", limit, r.head)
		}
	}
}

type fakeJobs map[uint64]*tube.Job

func (fakeJobs) Now() tube.Time                         { return 0 }
func (f fakeJobs) Describe(id uint64) *tube.Job         { return f[id] }
func (f fakeJobs) DescribeStored(id uint64) *tube.Job   { return f[id] }
func (f fakeJobs) SetReceipt(id uint64, r tube.Receipt) { f[id].Receipt = r }
func (f fakeJobs) ClearSize(id uint64)                  { f[id].Size = 0 }

func TestACompactorMovesTheLiveJobsAndFreesTheirSegment(t *testing.T) {
	log, dir := emptyLog(t)
	r, s, store, live := recorderOf(log), &Syncer{log: log}, bodies.New(), fakeJobs{}
	c := &compactor{log: log, ledger: r.ledger, budget: r.budget, recorder: r, syncer: s, jobs: live, source: source{store: store, jobs: live}}
	body := bytes.Repeat([]byte{'x'}, 1000)
	for id := uint64(1); id <= 30; id++ {
		job := &tube.Job{ID: id, Tube: "a", Size: uint32(len(body))}
		if job.Receipt = r.Store(job, body); id > 2 {
			r.ledger.forget(job.Receipt)
			continue
		}
		live[id] = job
		store.Add(id, body, 0)
	}
	c.step(0)
	if err := s.now(); err != nil {
		t.Fatal(err)
	}
	if _, stays := dir.Files()[wal.SegmentName(1)]; stays || c.migrated != 2 || c.nextStep() != tube.Never {
		t.Errorf("%d jobs were copied, and the oldest segment is %d", c.migrated, r.ledger.oldest)
	}
	files := bodyFiles{dir, log, r.ledger}
	for id, job := range live {
		read := &bodies.Read{ID: id, Place: files.Locate(job.Receipt)}
		if files.Read([]*bodies.Read{read}); !bytes.Equal(read.Body, body) {
			t.Errorf("the receipt of job %d does not lead to its body: %v", id, read.Err)
		}
	}
}
