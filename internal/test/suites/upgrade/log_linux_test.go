package upgrade_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	rewritten = "writing the jobs to a new log"
	noLog     = "NO LOG IS KEPT"
)

func bodyOf(id int) string { return strings.Repeat(fmt.Sprintf("<%04d>", id), 150) }

func putJobs(c *testbed.Client, from, to int) {
	for id := from; id <= to; id++ {
		c.Put(0, 0, 600, bodyOf(id))
	}
}

func expectJobs(t testing.TB, c *testbed.Client, from, to int) {
	t.Helper()
	for id := from; id <= to; id++ {
		c.Send(fmt.Sprintf("peek %d\r\n", id))
		expectReply(t, c, fmt.Sprintf("FOUND %d %d", id, len(bodyOf(id))), bodyOf(id))
	}
}

// spoil returns a command that changes a byte of a job's body in the log.
func spoil(dir string, id int) string {
	return fmt.Sprintf(`f=$(grep -l '<%04[2]d>' %[1]s/*.wal); at=$(grep -abo '<%04[2]d>' $f | head -n 1 | cut -d: -f1)
printf '?' | dd of=$f bs=1 seek=$at conv=notrunc status=none`, dir, id)
}

func TestAllThatWasHandedOverIsWrittenToANewLog(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]string{
		"damaged":          spoil("$D", 5),
		"an older copy":    "cp $D.older $D/0000000001.wal",
		"no files":         "rm $D/0*",
		"no directory":     "rm -r $D",
		"a newer format":   "printf '\\377' | dd of=$D/0000000001.wal bs=1 seek=8 conv=notrunc status=none",
		"a swap cut short": "mkdir $D/new-log.tmp; mv $D/0000000001.wal $D/new-log.tmp",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "data")
			s := start(t, "-b", dir, "-F", "-s", "262144")
			c := s.Dial()
			putJobs(c, 1, 10)
			check(t, exec.Command("cp", dir+"/0000000001.wal", dir+".older").Run())
			putJobs(c, 11, 21)
			c.Expect("delete 21", "DELETED")
			c.Expect("reserve", "RESERVED 1 900")
			c.Expect("bury 1 7", "BURIED")
			c.Expect("reserve", "RESERVED 2 900")
			c.Expect("pause-tube default 600", "PAUSED")

			s.putWith("D="+dir+"; "+harm, "")
			s.run("upgrade", 0, upgraded)
			s.AwaitLog(rewritten)
			expectJobs(t, c, 1, 20)
			c.Expect("delete 2", "DELETED")
			expectRun(t, []string{"-l", "127.0.0.1", "-p", "0", "-b", dir}, 10, "in use")

			s.Restart()
			c = s.Dial()
			expectJobs(t, c, 3, 20)
			expectStat(t, c, "stats", "current-jobs-ready", "18")
			expectStat(t, c, "stats-job 1", "state", "buried")
			expectStat(t, c, "stats-tube default", "pause", "600")
			if id, _ := strconv.Atoi(c.Put(0, 0, 60, "new")); id <= 21 {
				t.Errorf("the id %d was given out again", id)
			}
		})
	}
}

func TestALogThatLacksOnlyAChangeIsNotTrusted(t *testing.T) {
	t.Parallel()
	for _, change := range []struct{ command, key, want string }{
		{"delete 1", "current-jobs-reserved", "0"},
		{"bury 1 0", "current-jobs-buried", "1"},
		{"move-job 2 other", "current-tubes", "2"},
	} {
		dir := filepath.Join(t.TempDir(), "data")
		s := start(t, "-b", dir, "-F", "-s", "65536")
		c := s.Dial()
		putJobs(c, 1, 2)
		c.Expect("reserve", "RESERVED 1 900")
		check(t, exec.Command("cp", dir+"/0000000001.wal", dir+".older").Run())
		c.Do(change.command)
		s.putWith("cp "+dir+".older "+dir+"/0000000001.wal", "")
		s.upgrade()
		s.AwaitLog("the log lacks the last changes to 1 jobs")
		s.Restart()
		expectStat(t, s.Dial(), "stats", change.key, change.want)
	}
}

func TestBodiesThatWereOnlyOnDiskGoToTheNewLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, "-b", dir, "-F", "-s", "65536", "--body-cache", "64kB")
	c := s.Dial()
	putJobs(c, 1, 300)
	s.putWith(spoil(dir, 1)+"\n"+spoil(dir, 200), "") // only the first is in memory
	s.run("upgrade", 1, upgraded, "the bodies of 1 jobs were neither in memory nor intact")
	if kept, _ := filepath.Glob(dir + "/before-upgrade.1/*.wal"); len(kept) < 4 {
		t.Errorf("only %q were set aside", kept)
	}
	for range 2 {
		expectJobs(t, c, 1, 199)
		c.Expect("peek 200", "INTERNAL_ERROR")
		expectJobs(t, c, 201, 300)
		s.Restart()
		c = s.Dial()
	}
}

func TestWithNoRoomForANewLogTheServerGoesOnInMemory(t *testing.T) {
	t.Parallel()
	dir := testbed.SmallDisk(t, 4<<20)
	s := start(t, "-b", dir, "-F", "-s", "65536", "--body-cache", "64kB")
	c := s.Dial()
	putJobs(c, 1, 300)
	s.putWith(spoil(dir, 200)+"\ncat /dev/zero >"+dir+"/filler || true", "")
	s.run("upgrade", 1, noLog, "1 jobs have left the queue")
	s.AwaitLog(`durability="memory only"`)
	expectJobs(t, c, 1, 199)
	c.Expect("peek 200", "NOT_FOUND")
	expectJobs(t, c, 201, 300)
	c.Expect("delete 1", "DELETED")

	check(t, os.Remove(dir+"/filler"))
	s.put(testbed.Binary(t))
	s.run("upgrade", 0)
	s.Restart()
	expectJobs(t, s.Dial(), 201, 300)
	expectStat(t, s.Dial(), "stats", "current-jobs-ready", "298")
}

// upgradeWithoutALog has the release take three jobs, and hand them to a program with a directory.
func upgradeWithoutALog(t *testing.T, dir string) *install {
	s := startProgram(t, testbed.Released(t))
	c := s.Dial()
	putJobs(c, 1, 3)
	s.putWith("", "-b "+dir)
	s.upgrade()
	putJobs(c, 4, 4)
	expectJobs(t, c, 1, 4)
	return s
}

func TestAServerWithoutALogGetsOne(t *testing.T) {
	t.Parallel()
	s := upgradeWithoutALog(t, filepath.Join(t.TempDir(), "not", "there"))
	s.Restart()
	expectJobs(t, s.Dial(), 1, 4)
}

func TestTheReleaseWithoutFlagsGetsALogInTheStateDirectory(t *testing.T) {
	t.Parallel()
	s := startProgram(t, testbed.Released(t))
	putJobs(s.Dial(), 1, 3)
	s.put(testbed.Binary(t))
	s.upgrade()
	s.run("upgrade", 0)
	if n := strings.Count(s.Log(), rewritten); n != 1 {
		t.Errorf("the log was written %d times", n)
	}
	s.Restart()
	expectJobs(t, s.Dial(), 1, 3)
}

func TestAnOlderLogIsSetAsideWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	older := testbed.Start(t, "-b", dir)
	for range 3 { // the same ids
		older.Dial().Put(0, 0, 60, "older")
	}
	older.Stop()

	s := upgradeWithoutALog(t, dir)
	s.AwaitLog("before-upgrade.1")
	s.Restart()
	expectJobs(t, s.Dial(), 1, 4)
	testbed.Start(t, "-b", filepath.Join(dir, "before-upgrade.1")).Dial().Expect("peek 3", "FOUND 3 5")
}

func TestADirectoryThatCannotBeHadIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := upgradeWithoutALog(t, filepath.Join(testbed.File(t, "file", ""), "data"))
	s.AwaitLog(noLog)

	dir := t.TempDir()
	other := testbed.Start(t, "-b", dir)
	other.Dial().Put(0, 0, 60, "other")
	s = upgradeWithoutALog(t, dir)
	s.AwaitLog(noLog)
	other.Restart()
	other.Dial().Expect("peek 1", "FOUND 1 5")
	other.Stop()

	s.run("upgrade", 0)
	s.Restart()
	expectJobs(t, s.Dial(), 1, 4)
}
