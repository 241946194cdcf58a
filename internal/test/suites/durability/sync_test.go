package durability_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/server"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
	"beanpole/internal/test/testbed"
)

// serve runs the real event loop on a directory whose syncs a test can see,
// hold up and fail. The channel gets Serve's result.
func serve(t *testing.T, onSync func() error, interval time.Duration) (*testbed.Client, <-chan error) {
	t.Helper()
	dir := new(crashfs.Dir)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := l.Addr().String()
	s, err := server.New(t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: 1000, Log: zerolog.Nop(),
		Journal: journal.Config{Dir: dir, SegmentSize: 65536, SyncInterval: interval},
	})
	must(t, err)
	dir.Before = func(op crashfs.Op) error {
		if op.Method == "Sync" && op.Name != "" {
			return onSync()
		}
		return nil
	}
	result := make(chan error, 1)
	go func() {
		result <- s.Serve(t.Context())
		close(result)
	}()
	t.Cleanup(func() { must(t, <-result) }) // nil if the test has taken it
	return testbed.Dial(t, address), result
}

func TestNoReplyPrecedesItsSync(t *testing.T) {
	errDisk := errors.New("input/output error")
	c, result := serve(t, func() error { return errDisk }, 0)
	wantNoReply(t, c, testbed.PutCommand(0, 0, 60, "lost"))
	if err := <-result; !errors.Is(err, errDisk) {
		t.Errorf("the server ended with: %v", err)
	}
}

func TestCommandsThatComeTogetherShareASync(t *testing.T) {
	var syncs atomic.Int64
	c, _ := serve(t, func() error { syncs.Add(1); return nil }, 0)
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
	c, _ := serve(t, func() error { hang(); <-t.Context().Done(); return nil }, time.Millisecond)
	c.Put(0, 0, 60, "first")
	testbed.Eventually(t, "a sync", func() bool { return hanging.Err() != nil })
	for range 200 { // several segments
		c.Expect("delete "+c.Put(0, 0, 60, strings.Repeat("x", 1000)), "DELETED")
	}
}

func TestTheLastPutIsSyncedThoughNothingFollows(t *testing.T) {
	var syncs atomic.Int64
	c, _ := serve(t, func() error { syncs.Add(1); return nil }, 500*time.Millisecond)
	c.Put(0, 0, 60, "one")
	testbed.Eventually(t, "the first sync", func() bool { return syncs.Load() == 1 })
	c.Put(0, 0, 60, "two")
	testbed.Eventually(t, "the second sync", func() bool { return syncs.Load() == 2 })
}

func TestPutsWaitForTheirSyncUnlessAFlagSaysOtherwise(t *testing.T) {
	t.Parallel()
	const puts = 50
	for flag, waits := range map[string]bool{"-V": true, "-f0": true, "-f60000": false, "-F": false} {
		http := "127.0.0.1:" + testbed.FreePort(t)
		c := testbed.Start(t, "--http", http, flag).Dial()
		for range puts {
			c.Put(0, 0, 60, "x")
		}
		if syncs := testbed.Metrics(t, http)["beanpole_log_sync_seconds_count"]; (syncs >= puts) != waits {
			t.Errorf("with %s, %d puts in a row took %v syncs", flag, puts, syncs)
		}
	}
}

func TestALogThatIsCutShortAfterACleanStopIsDamaged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir)
	for c, i := s.Dial(), 0; i < 100; i++ {
		c.Put(0, 0, 60, strings.Repeat("x", 100))
	}
	s.Stop()
	must(t, os.Truncate(filepath.Join(dir, "0000000001.wal"), 8192))
	refused := testbed.Spawn(t, exec.Command(testbed.Binary(t), "-l", s.Host, "-p", s.Port, "-b", dir))
	if code := refused.Wait(); code == 0 || !strings.Contains(refused.Log(), "beanpole repair") {
		t.Errorf("the server has exited with %d, and said: %s", code, refused.Log())
	}
}
