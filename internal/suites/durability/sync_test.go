package durability_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/crashfs"
	"beanpole/internal/journal"
	"beanpole/internal/server"
	"beanpole/internal/testbed"
)

// serve runs the real event loop on a directory whose syncs a test can see,
// hold up and fail. The channel gets Serve's result.
func serve(t *testing.T, dir *crashfs.Dir, interval time.Duration) (*testbed.Client, <-chan error) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := l.Addr().String()
	s, err := server.New(t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: 1000, Log: zerolog.Nop(),
		Journal: journal.Config{Dir: dir, SegmentSize: 65536, SyncInterval: interval},
	})
	must(t, err)
	result := make(chan error, 1)
	go func() {
		result <- s.Serve(t.Context())
		close(result)
	}()
	t.Cleanup(func() { must(t, <-result) }) // nil if the test has taken it
	return testbed.Dial(t, address), result
}

func onSync(f func() error) *crashfs.Dir {
	return &crashfs.Dir{Before: func(op crashfs.Op) error {
		if op.Method == "Sync" && op.Name != "" {
			return f()
		}
		return nil
	}}
}

func TestNoReplyPrecedesItsSync(t *testing.T) {
	errDisk := errors.New("input/output error")
	c, result := serve(t, onSync(func() error { return errDisk }), 0)
	wantNoReply(t, c, testbed.PutCommand(0, 0, 60, "lost"))
	if err := <-result; !errors.Is(err, errDisk) {
		t.Errorf("the server ended with: %v", err)
	}
}

func TestCommandsThatComeTogetherShareASync(t *testing.T) {
	var syncs atomic.Int64
	c, _ := serve(t, onSync(func() error { syncs.Add(1); return nil }), 0)
	c.Send(strings.Repeat(testbed.PutCommand(0, 0, 60, "x")+"\r\n", 100))
	for range 100 {
		c.Reply()
	}
	if n := syncs.Load(); n != 1 {
		t.Errorf("100 puts took %d syncs", n)
	}
}

func TestASyncThatHangsHoldsUpNoClient(t *testing.T) {
	hanging, hang := context.WithCancel(t.Context())
	defer hang()
	c, _ := serve(t, onSync(func() error { hang(); <-t.Context().Done(); return nil }), time.Millisecond)
	c.Put(0, 0, 60, "first")
	testbed.Eventually(t, "a sync", func() bool { return hanging.Err() != nil })
	for range 200 { // several segments
		c.Expect("delete "+c.Put(0, 0, 60, strings.Repeat("x", 1000)), "DELETED")
	}
}

func TestTheLastPutIsSyncedThoughNothingFollows(t *testing.T) {
	var syncs atomic.Int64
	c, _ := serve(t, onSync(func() error { syncs.Add(1); return nil }), 500*time.Millisecond)
	c.Put(0, 0, 60, "one")
	testbed.Eventually(t, "the first sync", func() bool { return syncs.Load() == 1 })
	c.Put(0, 0, 60, "two")
	testbed.Eventually(t, "the second sync", func() bool { return syncs.Load() == 2 })
}
