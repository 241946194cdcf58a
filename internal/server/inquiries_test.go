package server

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
	"beanpole/internal/storage/journal"
	"beanpole/wal"
)

// A hungDir creates no file until it is freed.
type hungDir struct {
	wal.Dir
	hang  func()
	freed chan struct{}
}

func (d hungDir) Create(name string) (wal.File, error) {
	d.hang()
	<-d.freed
	return d.Dir.Create(name)
}

func (r *passRig) passUntil(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if r.pass(); time.Now().After(deadline) {
			r.t.Fatal("waited in vain for", what)
		}
	}
}

func TestAHungHistoryHoldsUpOnlyItsReaders(t *testing.T) {
	hung := make(chan struct{})
	dir := hungDir{disk.Dir(t.TempDir()), sync.OnceFunc(func() { close(hung) }), make(chan struct{})}
	free := sync.OnceFunc(func() { close(dir.freed) })
	var log bytes.Buffer
	s, err := New(t.Context(), Config{
		MaxJobSize: 65535, Log: zerolog.New(&log), History: history.Options{Dir: dir, Limit: 1 << 20},
		Journal: journal.Config{Dir: disk.Dir(t.TempDir()), SegmentSize: 10 << 20, SyncInterval: journal.SyncNever},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { free(); s.closeHistory(); _ = s.journal.Close() }()
	r := newPassRig(t, s)
	work := func(id int) {
		t.Helper()
		link := r.send(fmt.Appendf(nil, "put 0 0 60 60000\r\n%s\r\ndelete %d\r\n", make([]byte, 60000), id))
		if r.pass(); link.got.String() != fmt.Sprintf("INSERTED %d\r\nDELETED\r\n", id) {
			t.Fatalf("a worker has got %q", &link.got)
		}
	}
	work(1)
	<-hung

	var leavers []*conn
	for range 10 {
		c, _ := acceptor{s}.Accept(new(recordingLink), access.Peer{})
		c.Receive([]byte("count-jobs default finished\r\n"), false)
		leavers = append(leavers, c.(*conn))
	}
	stayer := r.send([]byte("count-jobs default finished up-to-id=1\r\nlist-tube-used\r\n"))
	for id := 2; id < 20; id++ {
		work(id)
	}
	if len(s.inquiries.running) != 1 || s.inquiries.count != 11 || stayer.got.Len() > 0 {
		t.Fatalf("%d of %d scans run, and one has got %q", len(s.inquiries.running), s.inquiries.count, &stayer.got)
	}
	for _, c := range leavers {
		c.Broken()
	}
	r.passUntil("the scans without a client to end", func() bool { return s.inquiries.count == 1 })

	s.history.checkAt = 0
	if r.pass(); s.historyStats().Dropped == 0 || !strings.Contains(log.String(), "the history has left events out") {
		t.Errorf("%d events were dropped, and the log is %s", s.historyStats().Dropped, &log)
	}
	free()
	r.passUntil("the answer", func() bool { return strings.HasSuffix(stayer.got.String(), "USING default\r\n") })
	if !strings.Contains(stayer.got.String(), "count: 1\n") {
		t.Errorf("the scan has got %q", &stayer.got)
	}
}
