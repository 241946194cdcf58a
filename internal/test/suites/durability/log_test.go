package durability_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const firstSegment = "0000000001.wal"

var modes = []string{"-f0", "-f50", "-F"}

var must = testbed.Check

func wantNoReply(t *testing.T, c *testbed.Client, command string) {
	t.Helper()
	c.Send(command + "\r\n")
	must(t, c.SetReadDeadline(time.Now().Add(testbed.Patience)))
	if reply, _ := io.ReadAll(c); len(reply) > 0 {
		t.Errorf("the server replied %q", reply)
	}
}

func wantFailure(t *testing.T, p *testbed.Process, texts ...string) {
	t.Helper()
	if code := p.Wait(); code <= 0 {
		t.Errorf("the exit code is %d", code)
	}
	for _, text := range texts {
		if !strings.Contains(p.Log(), text) {
			t.Errorf("the log does not say %q", text)
		}
	}
}

func TestAStartRefusesWhatItCannotTrust(t *testing.T) {
	for _, test := range []struct{ old, new, message string }{
		{"precious", "previous", firstSegment + " is damaged at offset 32"},
		{"beanpole\x01\x00\x00\x00\x01", "beanpole\x02\x00\x00\x00\x00", "newer version"},
	} {
		dir := t.TempDir()
		s := testbed.Start(t, "-f0", "-b", dir) // so that the job's record is the first
		s.Dial().Put(0, 0, 60, "precious")
		s.Stop()
		path := filepath.Join(dir, firstSegment)
		data, err := os.ReadFile(path)
		must(t, err)
		data = bytes.Replace(data, []byte(test.old), []byte(test.new), 1)
		must(t, os.WriteFile(path, data, 0o600))

		wantFailure(t, testbed.Spawn(t, exec.Command(testbed.Binary(t), "-l", s.Host, "-p", s.Port, "-b", dir)), test.message)
		if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
			t.Error("the file was changed")
		}
	}
}

func TestEndlessReleasesKeepTheLogSmallAndItsStatsTrue(t *testing.T) {
	const segmentSize, jobs, rounds = 32768, 20, 200
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir, "-f0", fmt.Sprint("-s", segmentSize))
	c := s.Dial()
	var round strings.Builder
	for range jobs {
		id := c.Put(0, 0, 60, "again")
		fmt.Fprintf(&round, "reserve-job %s\r\nrelease %s 0 600\r\n", id, id)
	}
	old := c.Put(0, 0, 60, "never touched")
	for range rounds {
		c.Send(round.String())
		for range 2 * jobs {
			c.Reply()
		}
	}
	stats, file := c.Stats("stats"), number(t, c.Stats("stats-job " + old)["file"])
	n := func(key string) int { return number(t, stats["binlog-"+key]) }
	s.Kill()

	name := func(n int) string { return filepath.Join(dir, fmt.Sprintf("%010d.wal", n)) }
	segments, err := filepath.Glob(filepath.Join(dir, "*.wal"))
	must(t, err)
	if len(segments) > 2 || segments[0] != name(n("oldest-index")) || segments[len(segments)-1] != name(n("current-index")) {
		t.Errorf("the files are %q, and the stats %v", segments, stats)
	}
	if data, _ := os.ReadFile(name(file)); file < 5 || !bytes.Contains(data, []byte("never touched")) {
		t.Errorf("the old job is not in the file %d", file)
	}
	// Besides commands and copies, a record of the last id precedes each removal.
	released := n("oldest-index") - 1
	if n("max-size") != segmentSize || n("records-migrated") != (jobs+1)*released ||
		n("records-written") != jobs+1+2*jobs*rounds+n("records-migrated")+released {
		t.Errorf("the stats are %v", stats)
	}

	s.Restart()
	if got := s.Dial().Stats("stats-job 1"); number(t, got["releases"]) != rounds || got["state"] != "delayed" {
		t.Errorf("after a restart, job 1 is %v", got)
	}
}

func TestNoIDIsUsedTwiceOnceItsRecordsAreGone(t *testing.T) {
	s := testbed.Start(t, "-b", t.TempDir(), "-f0", "-s4096")
	c := s.Dial()
	c.Expect("delete "+c.Put(0, 0, 60, "the last id"), "DELETED")
	for range 200 {
		c.Expect("pause-tube default 1", "PAUSED")
	}
	if oldest := number(t, c.Stats("stats")["binlog-oldest-index"]); oldest < 2 {
		t.Fatal("the first segment is still there")
	}
	s.Restart()
	s.Restart()
	s.Dial().Expect(testbed.PutCommand(0, 0, 60, ""), "INSERTED 2")
}
