//go:build unix

package importing_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// An oldApp produces and works at the source, and keeps an account of its jobs.
type oldApp struct {
	*testbed.Client
	random *rand.Rand
	states map[string]string // by body; "done" once its worker has deleted it
}

func (a *oldApp) produce(n int) {
	for range n {
		body, state := fmt.Sprint("job ", len(a.states)), "ready"
		delay := 0
		if a.random.IntN(10) == 0 {
			delay, state = 9000, "delayed"
		}
		a.Put(a.random.IntN(2), delay, 600, body)
		a.states[body] = state
	}
}

// work buries one job in ten.
func (a *oldApp) work() {
	switch line, body := a.Do("reserve-with-timeout 0"); {
	case line == "TIMED_OUT":
	case a.random.IntN(10) == 0:
		a.Expect("bury "+strings.Fields(line)[1]+" 0", "BURIED")
		a.states[body] = "buried"
	default:
		a.Expect("delete "+strings.Fields(line)[1], "DELETED")
		a.states[body] = "done"
	}
}

// count empties the target, and returns how many jobs it had more often than it should.
func (a *oldApp) count(t *testing.T, to *testbed.Server) (doubled int) {
	t.Helper()
	c, found := to.Dial(), map[string]int{}
	for _, state := range []string{"ready", "delayed", "buried"} {
		for _, body := range takeAll(c, state) {
			if want := a.states[body]; want == "done" || found[body] > 0 {
				doubled++
			} else if want != state {
				t.Errorf("%s was %s, and is %s", body, want, state)
			}
			found[body]++
		}
	}
	for body, state := range a.states {
		if state != "done" && found[body] == 0 {
			t.Errorf("%s is lost", body)
		}
	}
	return doubled
}

func newOldApp(from *testbed.Server, seed uint64) *oldApp {
	return &oldApp{from.Dial(), rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
}

func TestAKillLosesNoJobAndDoublesAtMostABatch(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		from, to := testbed.Beanstalkd(t), testbed.Start(t)
		app := newOldApp(from, seed)
		app.produce(1000)
		for range 100 {
			app.work()
		}
		// Half the kills come amid the copies, and half amid the deletes.
		source, target := from.Addr, to.Addr
		side, word := &target, "import-job "
		if seed%2 == 1 {
			side, word = &source, "delete "
		}
		left, reached := 1+app.random.IntN(800), make(chan struct{}, 1)
		*side = relay(t, *side, func(piece string) bool {
			if left -= strings.Count(piece, word); left <= 0 {
				reached <- struct{}{}
				<-t.Context().Done()
			}
			return left > 0
		})
		p := startImport(t, source, target)
		testbed.Eventually(t, "the moment of the kill", func() bool { return len(reached) > 0 })
		p.Kill()
		to.Restart()
		expectStats(t, app.Client, "stats", "current-jobs-reserved", "0")
		expectEnd(t, startImport(t, from.Addr, to.Addr), 0, "imported")
		expectStats(t, app.Client, "stats-tube default", "pause", "0")
		doubled := app.count(t, to)
		if t.Logf("seed %d doubled %d jobs", seed, doubled); doubled > 256 {
			t.Errorf("seed %d doubled more than a batch", seed)
		}
	}
}

func TestUnderLoadEachJobEndsOnOneServer(t *testing.T) {
	t.Parallel()
	from, to := testbed.Beanstalkd(t), testbed.Start(t)
	app := newOldApp(from, 1)
	app.produce(2000)
	p := startImport(t, from.Addr, to.Addr, "--follow", "--idle", "1ms")
	for range 800 {
		app.produce(2)
		app.work()
		time.Sleep(200 * time.Microsecond) // so that the load spans several passes
	}
	_ = app.Close()
	expectEnd(t, p, 0, "imported")
	if doubled := app.count(t, to); doubled > 0 {
		t.Errorf("%d jobs were doubled", doubled)
	}
}
