package release_test

import (
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAServerOfTheReleaseUpgradesInPlaceWithItsLog(t *testing.T) {
	t.Parallel()
	s, upgrade := startUpgradable(t, "-b", t.TempDir(), "-s", "4096", "--config", "testdata/upgrade.toml")
	sessions := openSessions(t, s)
	worker, uploader := s.Dial(), s.Dial()
	worker.Expect("use "+workTube, "USING "+workTube)
	want := map[uint64]string{}
	var last string
	for i := range 30 {
		body := `{"customer":` + customers[i%len(customers)] + `,"job":"` + strings.Repeat("x", 10*i) + `"}`
		last = worker.Put(0, 0, forever, body)
		id, err := strconv.ParseUint(last, 10, 64)
		check(t, err)
		want[id] = body
	}
	worker.Do("reserve-job " + last)
	uploader.Expect("use app.uploads", "USING app.uploads")
	uploader.Send("put 0 0 60 11\r\nhalf")

	upgrade()
	s.AwaitLog("upgraded in place")
	running, err := os.Stat("/proc/" + strconv.Itoa(s.Pid()) + "/exe")
	check(t, err)
	current, err := os.Stat(testbed.Binary(t))
	check(t, err)
	if !os.SameFile(running, current) {
		t.Fatal("the process does not run the current build")
	}

	worker.Expect("touch "+last, "TOUCHED")
	expectStats(t, worker, "stats-job "+last, map[string]string{"state": "reserved", "reserves": "1"})
	line, _ := uploader.Do(" a body")
	uploaded, inserted := strings.CutPrefix(line, "INSERTED ")
	if !inserted {
		t.Fatalf("the put that was under way got %q", line)
	}
	sessions.finish(t, s)
	expectWork(t, worker, want)

	t.Log("the log that both programs wrote is whole")
	s.Restart()
	c := s.Dial()
	expectWork(t, c, want)
	expectReserved(t, c, "reserve-job "+uploaded, "half a body")
	c.Expect("peek "+sessions.held, "NOT_FOUND")
}

func expectWork(t *testing.T, c *testbed.Client, want map[uint64]string) {
	t.Helper()
	if got := workLeft(t, c); !maps.Equal(got, want) {
		t.Errorf("the %d jobs are not the %d that were put", len(got), len(want))
	}
}
