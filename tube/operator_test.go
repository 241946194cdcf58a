package tube_test

import (
	"math"
	"testing"

	"beanpole/tube"
)

func TestAPausedGroupWakesNoWorkerUntilItsEnd(t *testing.T) {
	for name, test := range map[string]struct {
		visits []string // the worker waits on the last
		want   tube.Outcome
	}{
		"a tube":  {[]string{"a"}, tube.Granted},
		"a pool":  {[]string{"all"}, tube.Granted},
		"a round": {[]string{"a", "b", "a", "b", "a", "b"}, tube.TimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			var wakes []tube.Outcome
			s := tube.New(start, tube.Config{Wake: func(_ *tube.Client, outcome tube.Outcome, _ *tube.Job) { wakes = append(wakes, outcome) }})
			s.SetPolicies([]tube.Policy{{Match: "a", GroupBy: []string{"key"}}}, tube.Pool{Name: "all", Tubes: []string{"a", "b"}})
			s.PauseGroup("a", "x", 5)
			producer, worker := s.Connect(1), s.Connect(2)
			s.Use(producer, "a")
			s.Put(producer, &tube.NewJob{TTR: 60, Keys: tube.Keys{Group: "x", GroupRule: s.UsedKeyRules(producer).Group.ID}})
			watched := tube.DefaultTube
			for _, next := range test.visits {
				s.Interrupt(worker)
				s.Watch(worker, next)
				s.Ignore(worker, watched)
				outcome, _ := s.Visit(worker, start+60*tube.Second)
				equal(t, "a reserve from "+next, outcome, tube.Waiting)
				watched, wakes = next, nil
			}
			equal(t, "next alarm", s.NextAlarm(), start+5*tube.Second)
			s.Advance(start+5*tube.Second, math.MaxInt)
			equalSlices(t, "wakes", wakes, []tube.Outcome{test.want})
		})
	}
}

func TestAGroupsPauseIsChargedWhileItLasts(t *testing.T) {
	s := tube.New(start, tube.Config{})
	idle := s.Overhead()
	s.PauseGroup("a", "x", 5)
	s.PauseGroup("a", "x", 1)
	equal(t, "charged", s.Overhead() > idle, true)
	s.Advance(start+tube.Second, math.MaxInt)
	equal(t, "overhead", s.Overhead(), idle)
	equal(t, "the tube is known", s.Known("a", s.Now()), false)
}
