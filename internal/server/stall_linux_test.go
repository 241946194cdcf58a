package server_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/server"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/internal/test/testbed"
)

func TestAClientThatClosesWhileItsReservationIsWrittenUsesNoAttempt(t *testing.T) {
	t.Parallel()
	var elapsed atomic.Int64
	var impatient atomic.Pointer[testbed.Client]
	dir := &crashfs.Dir{Before: func(op crashfs.Op) error {
		if c := impatient.Load(); c != nil && op.Method == "WriteAt" {
			impatient.Store(nil)
			_ = c.Conn.(*net.TCPConn).CloseWrite()
			elapsed.Add(int64(10 * time.Second))
		}
		return nil
	}}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s, err := server.New(t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: 10, Log: zerolog.Nop(),
		Journal: journal.Config{Dir: dir, SegmentSize: 1 << 20, SyncInterval: journal.SyncNever, BodyCache: 1 << 20},
		Now:     func() time.Time { return time.Unix(1_800_000_000, elapsed.Load()) },
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	defer func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	}()

	c, other := testbed.Dial(t, l.Addr().String()), testbed.Dial(t, l.Addr().String())
	other.Put(0, 0, 60, "x")
	impatient.Store(c)
	c.Expect("reserve", "RESERVED 1 1")
	testbed.Eventually(t, "the job to come back", func() bool { return other.Stats("stats-job 1")["state"] == "ready" })
	if got := other.Stats("stats-job 1")["reserves"]; got != "0" {
		t.Errorf("the job has %s reserves", got)
	}
}
