package durability_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"beanpole/internal/test/testbed"
)

func smallDisk(t *testing.T) string {
	t.Helper()
	return testbed.SmallDisk(t, 2<<20)
}

func TestAFullDisk(t *testing.T) {
	body := strings.Repeat("x", 4000)
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			disk := smallDisk(t)
			s := testbed.Start(t, mode, "-b", filepath.Join(disk, "data"), "-s131072")
			c, jobs := s.Dial(), 0
			for ; jobs < 1000; jobs++ {
				if line, _ := c.Do(testbed.PutCommand(0, 0, 600, body)); line == "OUT_OF_MEMORY" {
					break
				}
			}
			s.AwaitLog("no space left on device")
			if jobs < 400 {
				t.Fatalf("only %d jobs fitted", jobs)
			}

			if os.WriteFile(filepath.Join(disk, "other"), make([]byte, 2<<20), 0o600) == nil {
				t.Fatal("the disk is not full")
			}
			s.Restart()
			c = s.Dial()
			c.Expect(testbed.PutCommand(0, 0, 600, body), "OUT_OF_MEMORY")
			for range 20 { // far more records than the workers' share of the reserve holds
				c.Send(strings.Repeat("reserve-job 1\r\nrelease 1 0 0\r\n", 100))
				for range 200 {
					if line, _ := c.Reply(); line != "RESERVED 1 4000" && line != "RELEASED" {
						t.Fatalf("a worker got %q", line)
					}
				}
			}
			for id := 1; id <= jobs/2; id++ {
				if c.Expect("reserve", fmt.Sprintf("RESERVED %d 4000", id)) != body {
					t.Fatalf("job %d has another body", id)
				}
				c.Expect(fmt.Sprint("delete ", id), "DELETED")
			}
			for range jobs / 4 {
				c.Put(0, 0, 600, body)
			}
			s.Restart()
			if got, want := number(t, s.Dial().Stats("stats")["current-jobs-ready"]), jobs-jobs/2+jobs/4; got != want {
				t.Errorf("%d jobs are left, want %d", got, want)
			}
		})
	}
}

func TestAMoveCannotTakeTheRoomForDeletes(t *testing.T) {
	s := testbed.Start(t, "-b", filepath.Join(smallDisk(t), "data"), "-s131072")
	c, jobs := s.Dial(), 0
	for ; ; jobs++ {
		if line, _ := c.Do(testbed.PutCommand(0, 0, 600, strings.Repeat("x", 400))); line == "OUT_OF_MEMORY" {
			break
		}
	}
	name := strings.Repeat("t", 200)
	c.Expect("move-jobs default ready "+name, "OUT_OF_MEMORY")
	s.AwaitLog("refusing to release, bury or move jobs")
	for id := jobs; id > 0; id-- {
		c.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
	c.Put(0, 0, 600, "fits")
	c.Expect("move-jobs default ready "+name, "MOVED 1")
}

func TestAFailedWriteStopsTheServer(t *testing.T) {
	for _, mode := range modes {
		s := testbed.Start(t, mode, "-b", t.TempDir())
		c := s.Dial()
		c.Put(0, 0, 60, "kept")
		// The system now refuses to write past this offset of any file.
		must(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1000, Max: 1000}, nil))
		wantNoReply(t, c, testbed.PutCommand(0, 0, 60, strings.Repeat("x", 2000)))
		wantFailure(t, s.Process, "the log cannot be written", "file too large")

		s.Restart()
		c = s.Dial()
		c.Expect("peek 1", "FOUND 1 4")
		c.Expect("peek 2", "NOT_FOUND")
		if n := strings.Count(s.Log(), "torn tail"); n != 1 {
			t.Errorf("%s: %d lines tell of the torn tail", mode, n)
		}
	}
}

func TestAFailedSyncStopsAQuietServer(t *testing.T) {
	dir := t.TempDir()
	s := testbed.Start(t, "-f50", "-b", dir)
	c := s.Dial()
	c.Put(0, 0, 60, "one")
	// A sync opens its file by name, while writes go on through the open one.
	must(t, os.Remove(filepath.Join(dir, firstSegment)))
	_, _ = fmt.Fprint(c, "delete 1\r\n") // the first sync may have failed already
	wantFailure(t, s.Process, "the log cannot be written", firstSegment)
}
