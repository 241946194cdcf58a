//go:build unix

package release_test

import (
	"encoding/binary"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

var writeSamples = flag.Bool("write-samples", false, "have the released program write the samples, which must not exist")

// TestWriteSamples is how the latest samples were made. The next release can start from it.
func TestWriteSamples(t *testing.T) {
	if !*writeSamples {
		t.Skip("it runs only with -write-samples")
	}
	if _, err := os.Stat(latestSamples.path("written.txt")); err == nil {
		t.Fatal("the samples exist, and must stay as they are")
	}
	program := testbed.Released(t)
	writeLines(t, latestSamples.path("written.txt"), []string{time.Now().UTC().Format(time.RFC3339)})

	dir, config := t.TempDir(), configWithExtraSchedule(t)
	s := testbed.StartProgram(t, program, "-b", dir, "-s", "4096", "-f0", "--config", config)
	playHistory(t, s, config, filepath.Join(dir, "*.start"))
	mustRun(t, program, "dump", "--server", s.Addr, latestSamples.path("dump.jsonl"))
	s.Kill()
	keepSample(t, latestSamples.path("server"), dir)
	if kinds := recordKinds(t, dir); !slices.Equal(kinds, []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
		t.Fatalf("the log has only records of the kinds %v", kinds)
	}

	config = configWithExtraSchedule(t)
	n := testbed.NewCluster(t, 1, "-s", "4096", "--config", config).Nodes[0]
	n.StartAs(program)
	n.AwaitService()
	n.AwaitLog("feature level has risen")
	playHistory(t, n.Server, config, filepath.Join(n.Dir, "cluster", "*.snap"))
	n.Kill()
	keepSample(t, latestSamples.path("node"), n.Dir)

	for name, open := range openers {
		writeLines(t, latestSamples.path(name+".txt"), contents(t, open(t, latestSamples, program).Dial()))
	}
}

func configWithExtraSchedule(t *testing.T) (path string) {
	extra := "\n[[schedule]]\nname = 'removed'\ncron = '@yearly'\ntube = 'app.single'\n"
	return testbed.File(t, "beanpole.toml", strings.Join(readLines(t, latestSamples.config()), "\n")+extra)
}

// playHistory gives a server jobs with every kind of past. Half way, it writes
// until a new file matches the pattern, which shows a compaction or a snapshot.
// The second half builds on the first. Its clients are still connected at the end.
func playHistory(t *testing.T, s *testbed.Server, config, pattern string) {
	c, holder := s.Dial(), s.Dial()
	put := func(tube string, priority, delay, ttr int, body string) (id string) {
		c.Expect("use "+tube, "USING "+tube)
		return c.Put(priority, delay, ttr, body)
	}
	take := func(by *testbed.Client, id string) {
		if line, _ := by.Do("reserve-job " + id); !strings.HasPrefix(line, "RESERVED ") {
			t.Fatalf("reserve-job %s got %q", id, line)
		}
	}
	release := func(id string, priority, delay int) {
		take(c, id)
		c.Expect("release "+id+" "+strconv.Itoa(priority)+" "+strconv.Itoa(delay), "RELEASED")
	}
	bury := func(id string, priority int) {
		take(c, id)
		c.Expect("bury "+id+" "+strconv.Itoa(priority), "BURIED")
	}
	fill := func(tube string) {
		put(tube, 0, 0, 1, "")
		put(tube, 4294967295, 0, 4294967295, "\x00\xff\r\nbinary")
		put(tube, 5, 0, 60, "naïve 日本語")
		put(tube, 6, forever, 61, "delayed")
		release(put(tube, 7, 0, 62, "released with a delay"), 8, forever-1000)
		second, first := put(tube, 9, 0, 63, "buried second"), put(tube, 9, 0, 64, "buried first")
		bury(first, 11)
		bury(second, 10)
		kicked := put(tube, 12, 0, 65, "buried three times, kicked twice")
		for range 2 {
			bury(kicked, 13)
			c.Expect("kick-job "+kicked, "KICKED")
		}
		bury(kicked, 14)
		late := put(tube, 15, 0, 1, "timed out")
		take(c, late)
		awaitStat(t, c, "stats-job "+late, "timeouts", "1")
		take(holder, put(tube, 16, 0, forever, "reserved at the end"))
		c.Expect("move-job "+put("app.source", 17, 0, 66, "moved")+" "+tube, "MOVED")
		letter := put("app.mail", 18, 0, 67, "a dead letter beside "+tube)
		release(letter, 19, 0)
		release(letter, 20, 0)
		c.Expect("pause-tube "+tube+" "+strconv.Itoa(forever), "PAUSED")

		for _, customer := range []string{`"acme"`, `7`, `"acme"`} {
			put("app.ordered", 27, 0, 73, `{"customer":`+customer+`}`)
		}
		put("app.ordered", 27, 0, 73, "has no group")
		put("app.ordered-mixed", 27, 0, 73, `{"customer":42}`)
		put("app.ordered-mixed", 27, 0, 73, `{"customer":"42"}`)
		put("app.shared", 28, 0, 74, `{"tenant":"`+tube+`","shop":7,"order":1}`)
		c.Expect("delete "+put("app.shared", 28, 0, 74, "is finished"), "DELETED")
		awaitStat(t, c, "stats-job "+put("app.brief", 29, 0, 75, "has expired"), "tube", "app.expired")
		// These end up delayed, or they would expire a year after they were written.
		waited, moved := put("app.expiring", 30, 0, 76, "has waited"), put("app.expiring", 31, 0, 77, "was moved while buried")
		bury(moved, 32)
		c.Expect("move-job "+moved+" app.expiring-too", "MOVED")
		time.Sleep(2 * time.Second) // a wait that whole seconds show
		release(waited, 33, forever)
		release(moved, 34, forever)
		put("app.expiring", 35, forever, 78, "has never been ready")
	}

	testbed.Eventually(t, "the schedule to run", func() bool { return c.Stats("stats")["total-jobs"] == "1" })
	fill("app.early")
	put("app.single", 1, 0, 60, "fills its tube")
	overtaken := put("app.mail", 21, 0, 68, "released to the back")
	put("app.mail", 21, 0, 69, `{"data":{"id":1},"holds":"a key"}`)
	failing := put("app.mail", 22, 0, forever, "fails once in each half")
	release(failing, 22, 0)
	take(holder, failing)
	doomed := put("app.resumed", 23, 0, 70, "deleted in the second half")
	put("app.resumed", 24, 0, 71, "in a tube whose pause was ended")
	c.Expect("pause-tube app.resumed "+strconv.Itoa(forever), "PAUSED")

	before := newestFile(t, pattern)
	testbed.Eventually(t, "a new "+pattern, func() bool {
		c.Expect("delete "+put("app.filler", 0, 0, 60, strings.Repeat("x", 2000)), "DELETED")
		return newestFile(t, pattern) > before
	})

	put("app.large", 25, 0, 72, strings.Repeat("longer than a segment ", 200))
	fill("app.late")
	release(overtaken, 21, 0)
	awaitStat(t, c, "stats-job "+overtaken, "state", "ready")
	holder.Expect("release "+failing+" 26 0", "RELEASED")
	c.Expect("delete "+doomed, "DELETED")
	c.Expect("pause-tube app.resumed 0", "PAUSED")
	writeLines(t, config, readLines(t, latestSamples.config()))
	s.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "a schedule to be removed", func() bool { return len(list[map[string]string](t, c, "list-schedules")) == 2 })
	c.Expect("delete "+put("app.late", 0, 0, 60, "has the highest id"), "DELETED")
}

// keepSample copies a data directory but for the files that hold no data.
func keepSample(t *testing.T, to, dir string) {
	for _, file := range []string{"lock", "reserve", "cluster/reserve"} {
		check(t, os.RemoveAll(filepath.Join(dir, file)))
	}
	check(t, os.CopyFS(to, os.DirFS(dir)))
}

// recordKinds returns the kinds of record in a log, which it reads as docs/contributing/log-format.md says.
func recordKinds(t *testing.T, dir string) []byte {
	const segmentHeader, frameHeader, markBit = 32, 12, 1 << 31
	segments, err := filepath.Glob(filepath.Join(dir, "*.wal"))
	check(t, err)
	kinds := map[byte]bool{}
	for _, segment := range segments {
		data, err := os.ReadFile(segment)
		check(t, err)
		for data = data[segmentHeader:]; len(data) > frameHeader; {
			length := binary.LittleEndian.Uint32(data)
			if length != 0 && length < markBit {
				kinds[data[frameHeader]] = true
			}
			data = data[frameHeader+length&^markBit:]
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}
