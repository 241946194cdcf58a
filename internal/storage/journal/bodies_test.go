package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
	"beanpole/wal"
)

// A backlog is a bench that holds no body in memory, on a disk whose reads can fail.
type backlog struct {
	*bench
	failing bool
	readOps int
}

const bodySize = 1000

func bodyOf(id uint64) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "job %05d ", id), bodySize/10)
}

// newBacklog has three jobs in each segment.
func newBacklog(t *testing.T, jobs uint64) *backlog {
	t.Helper()
	b := &backlog{bench: &bench{t: t}}
	b.open(new(crashfs.Dir), 1)
	for id := range jobs {
		b.add(id + 1)
	}
	b.pass()
	return b
}

func (b *backlog) open(dir *crashfs.Dir, cache int64) {
	b.t.Helper()
	dir.Before = func(op crashfs.Op) error {
		if op.Method != "ReadAt" {
			return nil
		}
		if b.readOps++; b.failing {
			return errors.New("input/output error")
		}
		return nil
	}
	r, err := openWith(journal.Config{Dir: dir, SegmentSize: 4096, BodyCache: cache}, epoch)
	must(b.t, err)
	b.rig, b.dir = r, dir
}

func (b *backlog) add(id uint64) bool {
	return b.journal.Admission.Put(bodySize) && b.Put(b.client, 0, 0, 3600, bodyOf(id)) == id
}

// damageSecondJob changes a byte of its body on disk.
func (b *backlog) damageSecondJob() {
	b.t.Helper()
	stored := b.Describe(2).Receipt
	file, err := b.dir.Open(wal.SegmentName(b.journal.Segment(stored)))
	must(b.t, err)
	_, err = file.WriteAt([]byte{'?'}, stored.Offset+bodySize/2)
	must(b.t, errors.Join(err, file.Close()))
}

// work has a worker get these jobs, and then no more.
func (b *backlog) work(ids ...uint64) {
	b.t.Helper()
	for _, id := range append(ids, 0) {
		_, job := b.Reserve(b.client, 0)
		if job == nil && id == 0 {
			break
		}
		if job == nil || job.ID != id {
			b.t.Fatalf("want job %d, got %+v", id, job)
		}
		if body, _ := b.bodyOf(id); !bytes.Equal(body, bodyOf(id)) {
			b.t.Fatalf("job %d has the body %.20q", id, body)
		}
		b.admitted().Delete(b.client, id)
	}
	b.pass()
}

func (b *backlog) deleteRange(first, last uint64) {
	for id := first; id <= last; id++ {
		b.admitted().Delete(b.client, id)
	}
}

func (b *backlog) rest(span tube.Time) {
	b.t.Helper()
	must(b.t, b.Commit())
	must(b.t, b.idle(b.Now()+span))
}

func (b *backlog) expect(id uint64, state tube.State, damage bodies.Damage) {
	b.t.Helper()
	if job := b.Describe(id); job == nil || job.State != state || b.store.Damage(id) != damage || job.Reserves != 0 {
		b.t.Fatalf("job %d is %+v, want %v with the damage %d", id, job, state, damage)
	}
}

func (b *backlog) expectLog(parts ...string) {
	b.t.Helper()
	for line := range strings.Lines(b.log.String()) {
		found := true
		for _, part := range parts {
			found = found && strings.Contains(line, part)
		}
		if found {
			return
		}
	}
	b.t.Errorf("no line has %q: %s", parts, &b.log)
}

func (b *backlog) expectDamaged(count uint64) {
	b.t.Helper()
	if got := b.store.Stats().FoundDamaged; got != count {
		b.t.Errorf("%d damaged bodies are counted, want %d", got, count)
	}
}

func (b *backlog) hasFirstSegment() bool { return b.dir.Files()[wal.SegmentName(1)] != nil }

func TestADamagedBodyIsSetAsideAndTheWorkerGetsTheNextJob(t *testing.T) {
	b := newBacklog(t, 3)
	b.damageSecondJob()
	b.work(1, 3)
	b.expect(2, tube.Buried, bodies.Unreadable)
	b.expectLog(`"level":"error"`, `"job":2`, `"file":"0000000001.wal"`, "checksum")

	b.KickJob(2)
	b.work()
	b.expect(2, tube.Buried, bodies.Unreadable)
	b.expectDamaged(1)

	b.deleteRange(2, 2)
	b.rest(60 * tube.Second)
	if stats := b.store.Stats(); stats.Damaged != 0 || b.nextWork() != tube.Never || b.fetchMemory() != 0 {
		t.Errorf("the deleted job has left something behind: %+v", stats)
	}
}

func TestAReadErrorThatPassesLosesNothing(t *testing.T) {
	b := newBacklog(t, 5)
	b.failing = true
	b.work()
	b.rest(25 * tube.Second)
	b.expect(5, tube.Buried, bodies.Unreadable)
	b.expectLog(`"job":5`, `"file":"0000000002.wal"`, "input/output error")
	b.expectDamaged(5)

	b.failing = false
	b.rest(15 * tube.Second)
	b.expect(5, tube.Ready, bodies.Intact)
	b.work(1, 2, 3, 4, 5)
}

func TestARestartRefusesADamagedBodyThatIsStillInTheLog(t *testing.T) {
	b := newBacklog(t, 5)
	b.damageSecondJob()
	_, err := openWith(journal.Config{Dir: b.dir.Kill(), SegmentSize: 4096, BodyCache: 1}, epoch)
	if !journal.Damaged(err) {
		t.Errorf("the start says %v", err)
	}
}

func TestCompactionKeepsAJobWhoseBodyIsLost(t *testing.T) {
	b := newBacklog(t, 30)
	b.damageSecondJob()
	b.deleteRange(4, 30)
	b.rest(15 * tube.Second)
	b.expect(2, tube.Ready, bodies.Lost)
	b.expectLog(`"job":2`, `"file":"0000000001.wal"`, "checksum")
	b.expectLog(`"job":2`, "is lost")
	if b.expectDamaged(1); b.hasFirstSegment() {
		t.Fatal("the damaged segment is still there")
	}
	dir := b.dir
	for _, cache := range []int64{0, 1} {
		b.open(dir.Kill(), cache)
		b.KickJob(2)
		b.work(1, 3)
		b.expect(2, tube.Buried, bodies.Lost)
		b.deleteRange(2, 2)
		b.pass()
		if b.open(b.dir.Kill(), cache); b.JobCount() != 0 {
			t.Errorf("%d jobs came back", b.JobCount())
		}
	}
}

func TestACopyLeavesOutAReservationWhoseReplyStillWaits(t *testing.T) {
	b := newBacklog(t, 30)
	b.Postpone(b.client, b.Scheduler.ReserveJob(b.client, 1).ID)
	b.deleteRange(4, 30)
	if b.rest(tube.Second); b.hasFirstSegment() {
		t.Fatal("the job was not copied")
	}
	b.open(b.dir.Kill(), 1)
	if job := b.Describe(1); job.Attempts != 0 || job.Reserves != 0 {
		t.Errorf("after a crash, the job is %+v", job)
	}
}

func TestCompactionWaitsOutAReadError(t *testing.T) {
	b := newBacklog(t, 30)
	b.failing = true
	b.deleteRange(4, 30)
	b.rest(35 * tube.Second)
	b.expect(2, tube.Ready, bodies.Unreadable)
	if b.expectLog(`"job":1`, "cannot be compacted"); !b.hasFirstSegment() {
		t.Fatal("the unreadable segment has gone")
	}

	b.failing = false
	if b.rest(25 * tube.Second); b.hasFirstSegment() {
		t.Error("compaction has not resumed")
	}
	b.open(b.dir.Kill(), 0)
	b.work(1, 2, 3)
}

func TestASegmentStaysWhileAReadNeedsIt(t *testing.T) {
	b := newBacklog(t, 6)
	f := b.store.Fetch(bodies.ForInspect, []uint64{2}, nil)
	must(t, b.Commit())
	b.deleteRange(1, 3)
	f.Release()
	for range 3 {
		must(t, b.Commit())
	}
	if !b.hasFirstSegment() {
		t.Fatal("the segment has gone before its read")
	}
	if b.rest(tube.Second); b.hasFirstSegment() || b.fetchMemory() != 0 {
		t.Errorf("after the read, the segment stays or %d bytes are held", b.fetchMemory())
	}
}

func TestCompactionLetsGoOfBodiesThatItNoLongerNeeds(t *testing.T) {
	b := newBacklog(t, 12)
	b.deleteRange(4, 12)
	must(t, b.Commit())
	if len(b.reads) == 0 {
		t.Fatal("compaction has not begun")
	}
	for id := range uint64(120) { // the garbage is now too little for it
		b.add(13 + id)
	}
	if b.rest(tube.Second); b.fetchMemory() != 0 || !b.hasFirstSegment() {
		t.Errorf("%d bytes are held, at %+v", b.fetchMemory(), b.journal.Stats())
	}
}

// newFullBacklog fills a disk, and then deletes all but one job of each segment.
func newFullBacklog(t *testing.T) (b *backlog, kept []uint64) {
	t.Helper()
	b = newBacklog(t, 0)
	b.dir.SetLimit(128 << 10)
	last := uint64(0)
	for b.add(last + 1) {
		last++
	}
	for id := uint64(1); id <= last; id += 3 {
		kept = append(kept, id)
		b.deleteRange(id+1, id+2)
	}
	return b, kept
}

func TestAFullDiskIsReclaimedWithoutWaitingForReads(t *testing.T) {
	b, _ := newFullBacklog(t)
	for range 5 {
		b.add(b.LastID() + 1)
		b.journal.Admission.PrepareRetry(20 * bodySize)
		must(t, b.Commit())
	}
	if b.readOps > 0 || len(b.reads) == 0 {
		t.Fatalf("the loop has read %d times itself, and has begun %d reads", b.readOps, len(b.reads))
	}
	b.rest(tube.Second)
	if !b.add(b.LastID()+1) || b.fetchMemory() != 0 {
		t.Errorf("puts do not resume, or %d bytes are held: %s", b.fetchMemory(), &b.log)
	}
}

func TestAFullDiskOutlastsReadErrors(t *testing.T) {
	b, kept := newFullBacklog(t)
	b.failing = true
	for range 50 {
		if b.add(b.LastID() + 1) {
			kept = append(kept, b.LastID())
		}
		b.rest(11 * tube.Second)
	}
	b.expectLog("cannot be compacted")
	b.failing = false
	b.rest(25 * tube.Second)
	if !b.add(b.LastID() + 1) {
		t.Fatalf("puts do not resume at %+v", b.journal.Stats())
	}
	b.work(append(kept, b.LastID())...)
}

// A pass of the loop delivers first, and takes in its wake-ups afterwards.
func TestAReadThatEndsDuringAPassKeepsTheLoopAwake(t *testing.T) {
	b := newBacklog(t, 3)
	f := b.store.Fetch(bodies.ForInspect, []uint64{1}, nil)
	b.pass()
	b.deliver()
	if next := b.nextWork(); next <= b.Now() {
		t.Fatal("the loop would spin while the read runs")
	}
	b.reads[0]()
	must(t, b.Commit())
	if next := b.nextWork(); next > b.Now() && f.Pending() {
		t.Errorf("the loop would sleep until %d", next)
	}
}
