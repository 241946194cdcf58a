package metrics

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"beanpole/internal/cluster/replica"
	"beanpole/internal/server"
	"beanpole/internal/storage/charts"
	"beanpole/tube"
)

var epoch = time.Unix(1e9, 0)

// A watch is a history whose two clocks the test moves.
type watch struct {
	*History
	t      *testing.T
	wall   time.Time
	uptime time.Duration
}

func newWatch(t *testing.T) *watch {
	w := &watch{History: NewHistory(), t: t, wall: epoch}
	w.Now = func() time.Time { return w.wall }
	return w
}

func (w *watch) pass(d time.Duration) { w.wall, w.uptime = w.wall.Add(d), w.uptime+d }

func (w *watch) sample(s *state) {
	w.t.Helper()
	w.pass(sampleEvery)
	s.overview.Uptime = w.uptime
	if err := w.Sample(w.t.Context(), s); err != nil {
		w.t.Fatal(err)
	}
}

// wantPuts compares the rates of the hour. A | is a gap, and a ? a sample without rates.
func (w *watch) wantPuts(name, want string) {
	w.t.Helper()
	var words []string
	for _, p := range w.Points(name, charts.Hour, 0, math.MaxInt32) {
		if p.AfterGap {
			words = append(words, "|")
		}
		if p.Millis == 0 {
			words = append(words, "?")
		} else {
			words = append(words, fmt.Sprint(p.Rate(charts.Puts)))
		}
	}
	if got := strings.Join(words, " "); got != want {
		w.t.Errorf("the puts of %q are %s, want %s", name, got, want)
	}
}

func afterPuts(puts uint64) *state {
	return &state{overview: server.Overview{Stats: tube.Stats{Puts: puts}}}
}

func nodeAfterPuts(puts uint64, ready bool) *state {
	s := afterPuts(puts)
	s.overview.Node = &replica.Status{Ready: ready}
	return s
}

func TestThroughputOfATubeThatComesAndGoes(t *testing.T) {
	w := newWatch(t)
	for _, puts := range []uint64{500, 600, 30, 0, 70, 0} { // 0 is for no tube
		s := &state{}
		if puts > 0 {
			s.tubes = []server.Tube{holding("a", 1)}
			s.tubes[0].Puts = puts
		}
		w.sample(s)
	}
	w.wantPuts("a", "? 10 3 0 7 0")
}

func TestRatesIgnoreTheWallClock(t *testing.T) {
	w := newWatch(t)
	for i, step := range []time.Duration{0, 0, 10 * time.Minute, 0, -15 * time.Second, 0} {
		w.wall = w.wall.Add(step)
		w.sample(afterPuts(uint64(100 * i)))
	}
	w.wantPuts("", "? 10 | 10 10 10")
}

func TestAFreezeIsAGap(t *testing.T) {
	w := newWatch(t)
	w.sample(afterPuts(0))
	w.sample(afterPuts(100))
	w.pass(time.Minute)
	w.sample(afterPuts(150))
	w.sample(afterPuts(170))
	w.wantPuts("", "? 10 | ? 2")
}

func TestANodeDoesNotChartWhatItCatchesUpOn(t *testing.T) {
	w := newWatch(t)
	w.sample(nodeAfterPuts(0, false)) // it replays its log
	w.sample(nodeAfterPuts(50_000, false))
	w.sample(nodeAfterPuts(90_000, true))
	w.sample(nodeAfterPuts(90_010, true))

	w.sample(nodeAfterPuts(90_010, false)) // it is cut off
	w.sample(nodeAfterPuts(95_000, true))
	w.sample(nodeAfterPuts(95_020, true))

	w.pass(time.Minute) // it is frozen, and has not noticed yet
	w.sample(nodeAfterPuts(95_020, true))
	w.sample(nodeAfterPuts(99_000, true))
	w.sample(nodeAfterPuts(99_030, true))
	w.wantPuts("", "? 1 | ? 2 | ? 3")
}

func TestATubeAmongTooManyIsFollowedUntilWellAfterItIsEmpty(t *testing.T) {
	w := newWatch(t)
	sample := func(others, ready int, puts uint64) {
		s := crowd(1000, others)
		s.tubes = append(s.tubes, holding("worked", ready))
		s.tubes[1000].Puts = puts
		w.sample(s)
	}
	sample(1, 0, 7000)
	sample(1, 50, 7050) // its earlier puts are not new
	sample(1, 0, 7060)
	sample(1, 0, 7060)
	w.wantPuts("worked", "? 1 0")

	sample(1000, 0, 7060) // all others are much busier
	sample(1, 50, 8000)
	w.wantPuts("worked", "? 1 0 | ?")
	if len(w.last.tubes) != charts.MaxTubes {
		t.Errorf("%d tubes are followed", len(w.last.tubes))
	}
}
