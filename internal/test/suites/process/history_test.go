//go:build unix

package process_test

import (
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func keeping(time string) string { return "[[tube]]\nmatch = '*'\nkeep_finished = '" + time + "'\n" }

func TestHistoryGivesWayToJobs(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 50_000)
	fit := func(flags ...string) (jobs int, before, after map[string]float64) {
		site := "127.0.0.1:" + testbed.FreePort(t)
		c := testbed.Start(t, append(flags, "--in-memory", "--max-memory", "8MiB", "--http", site, "--config", testbed.File(t, "c.toml", keeping("1h")))...).Dial()
		for range 200 {
			c.Expect("delete "+c.Put(0, 0, 60, body), "DELETED")
		}
		before = testbed.Metrics(t, site)
		for line := "INSERTED"; strings.HasPrefix(line, "INSERTED") && jobs < 1000; jobs++ {
			line, _ = c.Do(testbed.PutCommand(0, 0, 60, body))
		}
		return jobs, before, testbed.Metrics(t, site)
	}
	without, _, _ := fit("--history-memory", "0")
	with, before, after := fit()
	// A body that arrives in pieces takes a buffer, which may cost a job or two.
	if with < without-2 || without > 200 {
		t.Errorf("%d jobs fit beside a history, and %d without", with, without)
	}
	const bytes = "beanpole_history_bytes"
	if before[bytes] < 6<<20 || before[bytes] > 8<<20 || after[bytes] > 1<<20 || before["beanpole_history_evictions_total"] == 0 ||
		before["beanpole_history_reach_seconds"] == 0 {
		t.Errorf("the history took %.0f bytes, and then %.0f", before[bytes], after[bytes])
	}
}

func eventsOf(c *testbed.Client, id string) string {
	_, events := c.Do("job-history " + id)
	var names []string
	for _, match := range regexp.MustCompile(`event: (.*)`).FindAllStringSubmatch(events, -1) {
		names = append(names, match[1])
	}
	return strings.Join(names, " ")
}

func expectEvents(t *testing.T, c *testbed.Client, id, want string) {
	t.Helper()
	if got := eventsOf(c, id); got != want {
		t.Errorf("job %s has the events %q, want %q", id, got, want)
	}
}

func finish(c *testbed.Client, body string) (id string) {
	id = c.Put(0, 0, 60, body)
	c.Expect("delete "+id, "DELETED")
	return id
}

func TestWithoutALogTheHistoryNeedsAPolicyAndEndsWithTheProcess(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, "--in-memory", "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = 'kept'\nkeep_finished = '1h'"))
	c := s.Dial()
	expectEvents(t, c, finish(c, "x"), "")
	c.Expect("use kept", "USING kept")
	expectEvents(t, c, finish(c, "x"), "put delete")
	s.Restart()
	expectEvents(t, s.Dial(), "2", "")
}

func TestHistoryIsOnByDefaultAndOutlastsAStopAndACrash(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir)
	c := s.Dial()
	done, left := finish(c, "done"), c.Put(0, 0, 60, "left")
	s.Stop()
	s.Restart()
	c = s.Dial()
	c.Expect("peek-finished "+done, "FOUND 1 4")
	c.Expect("reserve", "RESERVED 2 4")
	c.Expect("delete "+left, "DELETED")

	testbed.Eventually(t, "the history to be written unasked", func() bool { return testbed.Holds(filepath.Join(dir, "history"), "left") })
	s.Restart()
	c = s.Dial()
	expectEvents(t, c, done, "put delete")
	expectEvents(t, c, left, "put reserve delete")
	if kept := c.Stats("describe-tube default")["keep-finished"]; kept != "604800" {
		t.Errorf("events are kept for %s seconds", kept)
	}
}

func TestRepliesFromTheHistoryKeepTheirPlace(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t, "-b", t.TempDir()).Dial()
	c.Send("put 0 0 60 1\r\nx\r\npeek-finished 1\r\ndelete 1\r\npeek-finished 1\r\nflush-tube default finished\r\npeek-finished 1\r\nlist-tube-used\r\n")
	if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"INSERTED 1", "NOT_FOUND", "DELETED", "FOUND 1 1", "FLUSHED 1", "NOT_FOUND", "USING default"} {
		if line, _ := c.Reply(); line != want {
			t.Fatalf("got %q, want %q", line, want)
		}
	}
}

func TestWhatIsNoLongerKeptLeavesTheDisk(t *testing.T) {
	t.Parallel()
	dir, config := t.TempDir(), testbed.File(t, "c.toml", "")
	history := filepath.Join(dir, "history")
	s := testbed.Start(t, "-b", dir, "--config", config)
	c := s.Dial()
	other := finish(c, "stays")
	c.Expect("use private", "USING private")
	private := finish(c, "a-secret")
	if c.Expect("peek-finished "+private, "FOUND 2 8"); !testbed.Holds(history, "a-secret") {
		t.Fatal("the body is not on disk")
	}
	if err := os.WriteFile(config, []byte("[[tube]]\nmatch = 'private'\nkeep_finished = '0s'"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "the body to leave the disk", func() bool { return !testbed.Holds(history, "a-secret") })
	expectEvents(t, c, private, "")
	expectEvents(t, c, finish(c, "a-secret"), "")
	expectEvents(t, c, other, "put delete")
	if shown := c.Stats("describe-tube private"); shown["keep-finished"] != "0" || strings.Trim(shown["policy-keep_finished"], `"`) != "0s" {
		t.Errorf("the tube is shown as %v", shown)
	}

	s.Restart("--history-size", "0")
	if expectEvents(t, s.Dial(), other, ""); testbed.Holds(history, "stays") {
		t.Error("a history that was turned off is still on disk")
	}
}

func TestFlushErasesFinishedJobsAlsoOfATubeThatHasGone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	history := filepath.Join(dir, "history")
	s := testbed.Start(t, "-b", dir)
	c := s.Dial()
	other := finish(c, `{"customer":1,"name":"elsewhere"}`)
	c.Expect("use mail", "USING mail")
	first, second := finish(c, `{"customer":1,"name":"first"}`), finish(c, `{"customer":2,"name":"second"}`)
	s.Stop()
	s.Restart()
	flush := func(wantCode int, want string, args ...string) {
		t.Helper()
		if code, output := testbed.Run(t, append([]string{"flush", "--server", s.Addr, "--state", "finished"}, args...)...); code != wantCode || !strings.Contains(output, want) {
			t.Fatalf("flush %v gave %d, %q", args, code, output)
		}
	}
	flush(0, "would delete 2 jobs", "mail", "--dry-run")
	flush(3, "not found", "misspelt")
	flush(0, "deleted 1 job", "mail", "--where", "customer=1")
	if testbed.Holds(history, "first") || !testbed.Holds(history, "second") {
		t.Error("the wrong body is on disk")
	}
	s.AwaitLog("flush-matching")
	if strings.Contains(s.Log(), "customer") {
		t.Errorf("the audit has a part of a body: %s", s.Log())
	}
	s.Restart()
	c = s.Dial()
	expectEvents(t, c, first, "")
	expectEvents(t, c, second, "put delete")
	if flush(0, "deleted 1 job", "mail"); testbed.Holds(history, "second") {
		t.Error("the body is still on disk")
	}
	expectEvents(t, c, other, "put delete")
}

func TestNoStateOfTheHistoryKeepsAServerFromStarting(t *testing.T) {
	t.Parallel()
	eachFile := func(change func(path string, data []byte) error) func(string) error {
		return func(history string) error {
			paths, err := filepath.Glob(filepath.Join(history, "*"))
			for _, path := range paths {
				data, readErr := os.ReadFile(path)
				err = errors.Join(err, readErr, change(path, data))
			}
			return err
		}
	}
	for name, damage := range map[string]func(history string) error{
		"cut": eachFile(func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) }),
		"overwritten": eachFile(func(path string, data []byte) error {
			return os.WriteFile(path, bytes.Repeat([]byte{0xff}, len(data)), 0o600)
		}),
		"a file": func(history string) error {
			return errors.Join(os.RemoveAll(history), os.WriteFile(history, nil, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := testbed.Start(t, "-b", dir)
			c := s.Dial()
			finish(c, "done")
			c.Put(0, 0, 60, "left")
			s.Stop()
			if err := damage(filepath.Join(dir, "history")); err != nil {
				t.Fatal(err)
			}
			s.Restart()
			c = s.Dial()
			c.Expect("reserve", "RESERVED 2 4")
			c.Expect("delete 2", "DELETED")
			if name == "a file" {
				c.Expect("peek-finished 2", "NOT_FOUND")
				s.AwaitLog("the history has a gap")
			} else {
				c.Expect("peek-finished 2", "FOUND 2 4")
			}
		})
	}
}

func TestANewLogDoesNotInheritAHistory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir)
	c := s.Dial()
	finish(c, "old")
	finish(c, "old")
	s.Stop()
	files, _ := filepath.Glob(filepath.Join(dir, "0*"))
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	s.Restart()
	c = s.Dial()
	expectEvents(t, c, c.Put(0, 0, 60, "new"), "put")
	expectEvents(t, c, "2", "")
}

func TestAnIdThatABackupGivesOutAgainHasItsOwnEvents(t *testing.T) {
	t.Parallel()
	dir, backup := t.TempDir(), t.TempDir()
	s := testbed.Start(t, "-b", dir)
	s.Dial().Put(0, 0, 60, "first")
	s.Stop()
	if err := os.CopyFS(backup, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	id := finish(s.Dial(), "old")
	s.Stop()
	history := filepath.Join(backup, "history")
	if err := errors.Join(os.RemoveAll(history), os.Rename(filepath.Join(dir, "history"), history)); err != nil {
		t.Fatal(err)
	}
	c := testbed.Start(t, "-b", backup).Dial()
	c.Expect(testbed.PutCommand(0, 0, 60, "new"), "INSERTED "+id)
	c.Expect("peek-finished "+id, "NOT_FOUND")
	expectEvents(t, c, id, "put")
}
