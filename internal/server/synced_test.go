package server

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/internal/test/testbed"
)

// A syncRig has a disk whose syncs end one at a time, when they are told to.
type syncRig struct {
	*passRig
	dir     *crashfs.Dir
	permits chan struct{}
	syncs   atomic.Int64
}

func newSyncRig(t *testing.T) *syncRig {
	r := &syncRig{dir: new(crashfs.Dir), permits: make(chan struct{}, 10)}
	s, err := New(t.Context(), Config{
		MaxJobSize: 65535, Log: zerolog.Nop(), Portable: true,
		Journal: journal.Config{Dir: r.dir, SegmentSize: 1 << 20, SyncInterval: time.Hour, SyncPuts: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.passRig = newPassRig(t, s)
	r.dir.Before = func(op crashfs.Op) error {
		if op.Method == "Sync" {
			r.syncs.Add(1)
			<-r.permits
		}
		return nil
	}
	t.Cleanup(func() { close(r.permits) })
	return r
}

func (r *syncRig) endSync() {
	before := r.server.journal.Syncer.Ended()
	r.permits <- struct{}{}
	testbed.Eventually(r.t, "the end of a sync", func() bool { r.pass(); return r.server.journal.Syncer.Ended() > before })
}

func (r *syncRig) expect(link *recordingLink, want string) {
	r.t.Helper()
	if got := link.got.String(); got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	link.got.Reset()
}

const smallPut = "put 0 0 60 2\r\nhi\r\n"

func TestOnlyTheRepliesToPutsWaitForTheirSync(t *testing.T) {
	r := newSyncRig(t)
	producer := r.send([]byte("use default\r\n" + smallPut + smallPut + "list-tube-used\r\n"))
	worker := r.send([]byte("reserve\r\ndelete 1\r\n"))
	r.pass()
	r.expect(producer, "USING default\r\n")
	r.expect(worker, "RESERVED 1 2\r\nhi\r\nDELETED\r\n")

	// This put comes too late for the sync that is running.
	r.read = append(r.read, func() { r.server.conns[1].Receive([]byte(smallPut), false) })
	leaver := r.send([]byte(smallPut + "quit\r\n"))
	r.pass()
	r.expect(producer, "")
	r.endSync()
	r.expect(producer, "INSERTED 1\r\nINSERTED 2\r\nUSING default\r\n")
	r.expect(leaver, "")
	r.endSync()
	r.expect(producer, "INSERTED 3\r\n")
	r.expect(leaver, "INSERTED 4\r\n")
	if got := r.syncs.Load(); got != 2 {
		t.Errorf("four puts in two passes took %d syncs", got)
	}

	for seed := range uint64(20) {
		s, err := New(t.Context(), Config{Log: zerolog.Nop(), Portable: true, Journal: journal.Config{Dir: r.dir.PowerCut(seed), SegmentSize: 1 << 20}})
		if err != nil || s.Recovered() != 3 {
			t.Fatalf("a power cut has lost acknowledged jobs: %v", err)
		}
	}
}

func TestAStopAnswersThePutsThatWaitForASync(t *testing.T) {
	r := newSyncRig(t)
	producer := r.send([]byte(smallPut))
	r.pass()
	for range cap(r.permits) {
		r.permits <- struct{}{}
	}
	r.server.stopping = true
	if err := r.server.Serve(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.expect(producer, "INSERTED 1\r\n")
}
