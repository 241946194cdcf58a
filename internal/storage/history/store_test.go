package history

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/payload"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

func TestAnEventComesBackWhole(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		body := bodyOf(7)
		job := tube.Job{
			ID: 7, Tube: "mail", Origin: "orders", Created: 100, TTR: 60, Size: uint32(len(body)), Keys: tube.Keys{Group: "acme"},
			Status: tube.Status{Priority: 1, Delay: 2, Reserves: 3, Timeouts: 4, Releases: 5, Buries: 6, Kicks: 7, Attempts: 8},
		}
		r.Add(&tube.Event{Kind: tube.EventDelete, Job: &job, Holder: 9, Waited: 10, Held: 11}, body, 500, wallTime()-500, worker)
		clear(body)
		r.report(7, false, payload.Succeeded)
		r.restart()
		got, err := r.Last(r.t.Context(), 7)
		r.check(err)
		job.Created = wallTime() - 400
		want := &Event{
			Sequence: got.Sequence, Kind: tube.EventDelete, At: wallTime(), Client: worker, Held: true, Waited: 10, Ran: 11, Job: job,
			Outcome: payload.Succeeded, Reason: []byte(reasonOf(7)), Failure: true,
			Class: []byte(`App\Jobs\Ship`), Story: []byte("uuid-7"), HasBody: true, Body: bodyOf(7),
		}
		if !reflect.DeepEqual(got, want) {
			r.t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestWhatIsPastItsTimeLeavesAnIdleDisk(t *testing.T) {
	withRig(t, 1<<30, func(r *rig) {
		r.finish(1, "mail")
		r.finish(2, "mail")
		r.Add(&tube.Event{Kind: tube.EventExpire, Job: &tube.Job{ID: 3, Tube: "mail"}}, bodyOf(3), 0, wallTime(), Client{})
		addEvent(r.Store, tube.EventDelete, 4, "failed", []byte(`{"body":"O:36:\\\"Symfony\\\\Component\\\\Messenger\\\\Envelope\\\"","headers":{"type":"Mail","X":"SentToFailureTransportStamp"}}`), worker)
		r.finish(5, "off")
		r.wait(59 * time.Minute)
		r.report(2, false, payload.Failed)
		r.expect(r.finished(), "4 delete +body, 3 expire +body, 2 delete failed <reason 2> +body, 1 delete +body")
		r.expectOnDisk("uuid-5", false)

		r.wait(time.Minute)
		r.expect(r.finished(), "4 delete +body, 3 expire +body, 2 delete failed <reason 2> +body, 1 delete")
		r.wait(time.Hour / 8)
		r.expectOnDisk(secret(1), false)
		r.expect(describe(r.scan(Query{Story: []byte("uuid-1")})...), "1 delete")

		r.restart()
		r.wait(6 * day)
		r.expectOnDisk(secret(2), true)
		r.wait(day)
		r.expect(fmt.Sprint(len(r.dir.Files()), r.Stats().Bytes, r.trimTimer.Stop(), r.buffer.timer.Stop(), r.files.syncer.timer.Stop()), "0 0 false false false")
	})
}

func TestAShorterTimeAppliesToWhatIsThere(t *testing.T) {
	for _, how := range []string{"reload", "restart"} {
		withRig(t, 1<<20, func(r *rig) {
			r.fail(1, "mail")
			r.fail(2, "orders")
			r.wait(time.Hour)
			r.options.Retention = func(name string) Retention { return byName(strings.Replace(name, "mail", "brief", 1)) }
			if how == "reload" {
				r.SetRetention(r.options.Retention)
			} else {
				r.restart()
			}
			r.wait(time.Second)
			r.expectOnDisk("uuid-1", false)
			r.expect(r.finished(), "2 delete failed <reason 2> +body")
		})
	}
}

func TestAMoveIsKeptForEitherTube(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		r.add(1, "off", tube.EventPut)
		r.Add(&tube.Event{Kind: tube.EventMove, Job: &tube.Job{ID: 1, Tube: "off"}, To: "mail"}, nil, 0, wallTime(), worker)
		r.expect(r.timeline(1), "1 move")
	})
}

func TestALateReportFindsItsOwnAttempt(t *testing.T) {
	for _, written := range []bool{false, true} {
		withRig(t, 1<<20, func(r *rig) {
			r.add(1, "mail", tube.EventReserve, tube.EventRelease)
			addEvent(r.Store, tube.EventReserve, 1, "mail", nil, Client{Name: "other", Node: worker.Node})
			addEvent(r.Store, tube.EventDelete, 1, "mail", nil, Client{Name: "other", Node: worker.Node})
			r.add(2, "mail", tube.EventReserve, tube.EventRelease, tube.EventReserve)
			if written {
				r.flush()
			}
			r.report(1, false, payload.Retried)
			r.report(2, false, payload.Failed)
			r.add(2, "mail", tube.EventDelete) // as if it had waited for its body
			r.expect(r.timeline(1), "1 reserve, 1 release retried <reason 1>, 1 reserve, 1 delete")
			r.expect(r.timeline(2), "2 reserve, 2 release, 2 reserve, 2 delete failed <reason 2>")
		})
	}
}

func TestAnEarlyReportOutlastsAnUpgrade(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		r.add(1, "mail", tube.EventReserve)
		r.add(2, "off", tube.EventReserve)
		r.report(1, true, payload.Failed)
		r.report(2, true, payload.Failed)
		r.check(r.Close())
		r.expectOnDisk(reasonOf(2), false)
		r.open(r.dir)
		r.expectOnDisk(reasonOf(1), false)
		r.add(1, "mail", tube.EventDelete)
		r.expect(r.finished(), "1 delete failed <reason 1> +body")
	})
}

func TestAStoryFollowsKeysAndLinks(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		addEvent(r.Store, tube.EventPut, 1, "mail", bodyOf(1), worker)
		addEvent(r.Store, tube.EventPut, 200, "mail", bodyOf(1), worker)
		addEvent(r.Store, tube.EventPut, 300, "mail", []byte("plain"), worker)
		r.Link(300, 200)
		addEvent(r.Store, tube.EventPut, 400, "mail", []byte("plain"), worker)
		r.add(2, "mail", tube.EventPut)
		r.flush()
		r.Link(400, 300)
		for range 2 {
			const want = "1 put, 200 put, 300 put, 400 put"
			r.expect(r.story(0, "uuid-1"), want)
			r.expect(r.story(1, ""), want)
			r.expect(r.story(400, ""), want)
			r.expect(r.story(0, "uuid-3"), "")
			r.restart()
		}
	})
}

func TestATimelineHasTheLatestEvents(t *testing.T) {
	withRig(t, 1<<24, func(r *rig) {
		for range MaxEvents / 2 {
			r.add(1, "mail", tube.EventReserve, tube.EventRelease)
		}
		r.add(1, "mail", tube.EventReserve)
		addEvent(r.Store, tube.EventDisconnect, 1, "mail", nil, Client{})
		events, err := r.Timeline(r.t.Context(), 1)
		r.check(err)
		last := events[len(events)-1]
		r.expect(fmt.Sprint(len(events), last.Kind, last.Client), fmt.Sprint(MaxEvents, tube.EventDisconnect, worker))
	})
}

// countReads counts the reads of each lane's files from now on.
func (r *rig) countReads() map[string]int {
	r.wait(time.Second)
	reads := map[string]int{}
	r.dir.Before = func(op crashfs.Op) error {
		if _, lane, _ := strings.Cut(op.Name, "."); op.Method == "ReadAt" {
			reads[lane]++
		}
		return nil
	}
	return reads
}

func TestReadsTakeOnlyTheFilesThatTheyNeed(t *testing.T) {
	withRig(t, 1<<30, func(r *rig) {
		for id := range uint64(10000) {
			r.finish(id+1, "mail")
		}
		r.fail(10001, "mail")
		reads := r.countReads()
		for _, c := range []struct {
			read func()
			want string
		}{
			{func() { r.scan(Query{Failures: true, Bodies: true}) }, "map[failures:1]"},
			{func() { r.story(0, "uuid-17") }, "map[outcomes:2 steps:2]"},
			{func() { r.scan(Query{Since: wallTime(), Bodies: true}) }, "map[]"},
		} {
			c.read()
			r.expect(fmt.Sprint(reads), c.want)
			clear(reads)
		}
		if r.scan(Query{}); reads["bodies"]+reads["steps"] > 0 {
			r.t.Fatal(reads)
		}
	})
}

func TestABusyHourLeavesYesterdaysFailure(t *testing.T) {
	const limit = 256 << 10
	withRig(t, limit, func(r *rig) {
		r.fail(1, "mail")
		r.wait(day)
		for id := uint64(2); id <= 3000; id++ {
			r.finish(id, "mail")
			if id%50 == 0 {
				if r.flush(); r.dir.Size() > limit {
					r.t.Fatalf("the files take %d bytes", r.dir.Size())
				}
			}
		}
		r.expect(r.last(1), "1 delete failed <reason 1> +body")
		r.expect(r.last(2), "")
		r.expect(r.last(2600), "2600 delete")
		r.expect(r.last(3000), "3000 delete +body")
		if stats := r.Stats(); stats.Evictions == 0 || stats.Dropped > 0 || stats.Reach != 0 {
			r.t.Fatalf("%+v", stats)
		}
	})
}

func TestItGivesWayToJobs(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		const margin = 50 << 10
		disk := int64(200 << 10)
		r.options.Margin, r.options.Free = margin, func() (int64, error) { return disk - r.dir.Size(), nil }
		r.restart()
		r.fail(1, "mail")
		for id := uint64(2); id < 1000; id++ {
			r.finish(id, "mail")
		}
		r.flush()
		before := r.dir.Size()
		if before > disk-margin+4096 || before < disk/2 {
			r.t.Fatalf("the files take %d bytes", before)
		}
		if freed := r.GiveWay(40 << 10); freed < 40<<10 || r.dir.Size() > before-36<<10 {
			r.t.Fatalf("it has freed %d bytes, and has %d of %d", freed, r.dir.Size(), before)
		}
		r.expect(r.last(1), "1 delete failed <reason 1> +body")
		r.Allow(0)
		r.wait(time.Second)
		r.expect(fmt.Sprint(r.dir.Size()), "0")
	})
}

func TestAStuckDiskMakesNobodyWait(t *testing.T) {
	withRig(t, 4<<20, func(r *rig) {
		unstuck := make(chan struct{})
		r.dir.Before = func(crashfs.Op) error { <-unstuck; return nil }
		r.finish(1, "mail")
		r.wait(writeDelay)
		const jobs = 5000
		for id := range uint64(jobs) {
			r.finish(id+2, "mail")
		}
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if _, err := r.Last(ctx, 1); !errors.Is(err, context.DeadlineExceeded) || r.Memory() > 1<<20 {
			r.t.Fatal(err, r.Memory())
		}
		close(unstuck)
		kept := len(r.scan(Query{})) - 1
		const lastPutAndReserve = 2 // the last delete stays without them
		r.expect(fmt.Sprint((r.Stats().Dropped-lastPutAndReserve+2)/3), fmt.Sprint(jobs-kept))
		if r.wait(time.Second); r.Memory() > 64<<10 {
			r.t.Fatalf("it keeps %d bytes when idle", r.Memory())
		}
	})
}

func TestAReplayRecordsNothingTwice(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		replay := func(entries uint64) {
			for index := uint64(1); index <= entries; index++ {
				r.Advance(index)
				r.fail(index, "mail")
			}
		}
		replay(1)
		r.wait(time.Second)
		files := r.dir.Files()
		delete(files, stateName)
		r.open(crashfs.With(files))
		replay(2)
		r.expect(r.finished(), "2 delete failed <reason 2> +body, 1 delete failed <reason 1> +body")

		_, err := r.erase(1, 2)
		r.check(err)
		r.open(r.dir.PowerCut(1))
		replay(3)
		r.expect(r.finished(), "3 delete failed <reason 3> +body")

		r.check(r.Clear(r.t.Context()))
		r.expect(fmt.Sprint(r.dir.Files()), "map[]")
		replay(1)
		r.expect(r.finished(), "1 delete failed <reason 1> +body")
	})
}

func TestAScanGoesOnWhenItsFilesAreRewritten(t *testing.T) {
	withRig(t, 256<<10, func(r *rig) {
		var even []uint64
		for id := uint64(1); id <= 200; id++ {
			if r.finish(id, "mail"); id%2 == 0 {
				even = append(even, id)
			}
		}
		next := uint64(199)
		r.check(r.Scan(r.t.Context(), Query{Bodies: true}, func(e *Event) bool {
			if e.Job.ID == 200 {
				_, err := r.erase(even...)
				r.check(err)
			} else if e.Job.ID%2 == 1 {
				r.expect(string(e.Body), string(bodyOf(next)))
				next -= 2
			}
			return true
		}))
		r.expect(fmt.Sprint(int64(next), r.Stats().Errors), "-1 0")
	})
}

func TestInMemoryWithReadersBeside(t *testing.T) {
	const limit, jobs = 256 << 10, 3000
	s := Open(Options{Limit: limit, Retention: byName})
	defer s.Close()
	var readers sync.WaitGroup
	for id := uint64(1); id <= jobs; id++ {
		addEvent(s, tube.EventDelete, id, "mail", bodyOf(id), worker)
		if id%200 > 0 {
			continue
		}
		readers.Wait()
		readers.Go(func() {
			err := s.Scan(t.Context(), Query{Bodies: true}, func(e *Event) bool {
				if e.HasBody && string(e.Body) != string(bodyOf(e.Job.ID)) {
					t.Errorf("job %d has the body %s", e.Job.ID, e.Body)
				}
				return true
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
	if e, err := s.Last(t.Context(), jobs); e == nil || !e.HasBody || s.Stats().Bytes > limit || s.Stats().Evictions == 0 {
		t.Fatal(e, err, s.Stats())
	}
}

func TestAddingAllocatesNothing(t *testing.T) {
	withRig(t, 1<<30, func(r *rig) {
		body := bodyOf(1)
		r.buffer.batch.data = make([]byte, 0, batchSize)
		r.expect(fmt.Sprint(testing.AllocsPerRun(100, func() {
			addJob(r.Store, 1, body, wallTime())
			r.Report(1, false, payload.Failed, body, worker)
		})), "0")
	})
}

func TestAStuckDiskLeavesRoomForFailures(t *testing.T) {
	withRig(t, 4<<20, func(r *rig) {
		unstuck := make(chan struct{})
		r.dir.Before = func(crashfs.Op) error { <-unstuck; return nil }
		r.finish(1, "mail")
		r.wait(writeDelay)
		succeed := func(first uint64) {
			for id := first; id < first+3000; id++ {
				r.finish(id, "mail")
				r.report(id, false, payload.Succeeded)
			}
		}
		succeed(10000)
		r.fail(2, "mail")
		r.report(3, true, payload.Failed)
		succeed(20000)
		r.add(3, "mail", tube.EventDelete)
		r.add(4, "mail", tube.EventBury)
		succeed(30000)
		for id := range uint64(5000) {
			r.fail(id+40000, "mail")
		}
		memory := r.Memory()
		close(unstuck)
		r.expect(r.last(2)+", "+r.last(3)+", "+r.last(4), "2 delete failed <reason 2> +body, 3 delete failed <reason 3> +body, 4 bury")
		r.expect(fmt.Sprint(r.last(22000), r.last(44999), memory < 1<<20), "true")
	})
}
