package process_test

import (
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// Each change is the last before a kill, so that no later write can carry it
// to the log. All start with job 1 reserved and job 2 ready, at priority 5.
var changes = []struct {
	name   string
	before []string // "command => reply"
	after  []string // the same, or "stats command => key: value, ..."
}{
	{"put", []string{"use mail => USING mail", "put 7 600 90 4\r\na\r\nb => INSERTED 3"},
		[]string{"peek 3 => FOUND 3 4", "stats-job 3 => tube: mail, state: delayed, pri: 7, delay: 600, ttr: 90"}},
	{"reserve", []string{"reserve => RESERVED 2 3"},
		[]string{"describe-job 2 => state: ready, reserves: 0, attempts: 1"}},
	{"reserve-job", []string{"bury 1 5 => BURIED", "reserve-job 1 => RESERVED 1 3"},
		[]string{"describe-job 1 => state: ready, reserves: 1, attempts: 2"}},
	{"delete", []string{"delete 1 => DELETED", "delete 2 => DELETED"},
		[]string{"peek 1 => NOT_FOUND", "peek 2 => NOT_FOUND"}},
	{"release", []string{"release 1 20 0 => RELEASED"},
		[]string{"stats-job 1 => state: ready, pri: 20, releases: 1", "reserve => RESERVED 2 3"}},
	{"release with a delay", []string{"release 1 20 600 => RELEASED"},
		[]string{"stats-job 1 => state: delayed, pri: 20, delay: 600"}},
	{"bury", []string{"reserve => RESERVED 2 3", "bury 2 9 => BURIED", "bury 1 8 => BURIED"},
		[]string{"stats-job 1 => state: buried, pri: 8, buries: 1", "peek-buried => FOUND 2 3"}},
	{"kick", []string{"bury 1 5 => BURIED", "kick 10 => KICKED 1"},
		[]string{"stats-job 1 => state: ready, kicks: 1"}},
	{"kick-job", []string{"release 1 5 600 => RELEASED", "kick-job 1 => KICKED"},
		[]string{"stats-job 1 => state: ready, kicks: 1"}},
	{"kick-jobs", []string{"release 1 5 600 => RELEASED", "kick-jobs default delayed 9 => KICKED 1"},
		[]string{"stats-job 1 => state: ready, kicks: 1"}},
	{"flush-tube", []string{"flush-tube default => FLUSHED 1"},
		[]string{"peek 2 => NOT_FOUND", "stats-job 1 => state: ready"}},
	{"move-job", []string{"move-job 2 mail => MOVED"},
		[]string{"peek 2 => FOUND 2 3", "stats-job 2 => tube: mail, state: ready, pri: 5"}},
	{"move-jobs", []string{"bury 1 8 => BURIED", "move-jobs default buried mail => MOVED 1"},
		[]string{"stats-job 1 => tube: mail, state: buried, pri: 8", "stats-job 2 => tube: default"}},
	{"pause", []string{"pause-tube default 600 => PAUSED"},
		[]string{"stats-tube default => pause: 600", "reserve-with-timeout 0 => TIMED_OUT"}},
	{"resume", []string{"pause-tube default 600 => PAUSED", "pause-tube default 0 => PAUSED"},
		[]string{"reserve-with-timeout 0 => RESERVED 1 3"}},
}

func TestAcknowledgedChangesSurviveAKill(t *testing.T) {
	for _, mode := range []string{"-f0", "-f50", "-F"} {
		for _, change := range changes {
			t.Run(mode+" "+change.name, func(t *testing.T) {
				s := testbed.Start(t, mode, "-b", t.TempDir(), "-s65536")
				c := s.Dial()
				c.Put(5, 0, 600, "one")
				c.Put(5, 0, 600, "two")
				c.Expect("reserve", "RESERVED 1 3")
				converse(t, c, change.before)
				s.Restart()
				s.Restart() // what a start writes must keep it too
				c = s.Dial()
				converse(t, c, change.after)
				last := 2
				if change.name == "put" {
					last++
				}
				if id := c.PutAfter(last, 0, 0, 1, ""); mode == "-f0" && id != last+1 {
					t.Errorf("the ids have jumped from %d to %d", last, id)
				}
			})
		}
	}
}

func converse(t *testing.T, c *testbed.Client, steps []string) {
	t.Helper()
	for _, step := range steps {
		if command, want, _ := strings.Cut(step, " => "); strings.HasPrefix(command, "stats") || strings.HasPrefix(command, "describe") {
			wantStats(t, c, command, strings.Split(want, ", ")...)
		} else {
			c.Expect(command, want)
		}
	}
}

func TestAttemptsAreCountedAcrossAKill(t *testing.T) {
	s := testbed.Start(t, "-b", t.TempDir())
	s.Dial().Put(0, 0, 600, "fatal")
	for range 2 {
		worker := s.Dial()
		worker.Expect("reserve", "RESERVED 1 5")
		_ = worker.Close()
	}
	c := s.Dial()
	testbed.Eventually(t, "the job to come back", func() bool { return c.Stats("stats-job 1")["state"] == "ready" })
	s.Restart()
	wantStats(t, s.Dial(), "stats-job 1", "state: ready", "reserves: 2")

	// The server ends this reservation, so only a policy would count it.
	s.Dial().Expect("reserve", "RESERVED 1 5")
	for range 2 {
		s.Restart()
		wantStats(t, s.Dial(), "describe-job 1", "state: ready", "reserves: 2", "attempts: 3")
	}
}

func TestBodiesSurviveAKillAndALowerLimit(t *testing.T) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	bodies := []string{"", strings.Repeat(string(everyByte), 4096), "\r\n", "last"}
	s := testbed.Start(t, "-b", t.TempDir(), "-z1048576", "-s4096")
	c := s.Dial()
	for _, body := range bodies {
		c.Put(0, 0, 60, body)
	}
	s.Restart("-z1")
	c = s.Dial()
	for i, want := range bodies {
		if c.Expect("reserve", "RESERVED "+strconv.Itoa(i+1)+" "+strconv.Itoa(len(want))) != want {
			t.Errorf("job %d has another body", i+1)
		}
	}
}
