//go:build unix

package process_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestSIGUSR1Drains(t *testing.T) {
	s := testbed.Start(t)
	c := s.Dial()
	c.Put(0, 0, 60, "before")
	wantStats(t, c, "stats", "draining: false")

	s.Signal(syscall.SIGUSR1)
	s.AwaitLog("draining=true")
	wantStats(t, c, "stats", "draining: true")
	c.Expect(testbed.PutCommand(0, 0, 60, "after"), "DRAINING")
	s.Dial().Expect(testbed.PutCommand(0, 0, 60, "after"), "DRAINING")
	c.Expect("reserve", "RESERVED 1 6")
	c.Expect("delete 1", "DELETED")
}

func TestStopsCleanlyWhateverClientsAreDoing(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			s := testbed.Start(t, "-b", t.TempDir(), "-f", "3600000")
			holder := s.Dial()
			holder.Put(0, 0, 60, strings.Repeat("x", 60000))
			holder.Expect("reserve", "RESERVED 1 60000")
			s.Dial().Send("reserve\r\n")
			s.Dial().Send("put 0 0 60 100\r\nhalf a body")
			s.Dial().Send(strings.Repeat("peek 1\r\n", 1000)) // and never reads
			testbed.Eventually(t, "the worker to wait", func() bool { return holder.Stats("stats")["current-waiting"] == "1" })

			s.Signal(signal)
			if code := s.Wait(); code != 0 {
				t.Errorf("exited with %d", code)
			}
			s.Restart()
			c := s.Dial()
			wantStats(t, c, "stats", "current-jobs-ready: 1")
			wantStats(t, c, "describe-job 1", "reserves: 0", "attempts: 1")
		})
	}
}

func TestOutlivesTheReaderOfItsLog(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	_ = reader.Close()
	socket, address := listening(t, "tcp", "127.0.0.1:0")
	cmd := activated(t, socket)
	cmd.Args, cmd.Stderr = append(cmd.Args, "-VV"), writer
	testbed.Spawn(t, cmd)
	work(testbed.Dial(t, address))
}
