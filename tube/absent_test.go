package tube_test

import (
	"fmt"
	"slices"
	"testing"

	"beanpole/tube"
)

const anHour = 3600 * second

// workOneJob leaves a tube empty and unused, with a put and a delete counted.
func (r *rig) workOneJob(name string) {
	s, c := r.scheduler, r.connect()
	s.Use(c, name)
	s.Delete(c, s.Put(c, 0, 0, 60, nil))
	s.Disconnect(c)
}

func (r *rig) knownTubes() (names []string) {
	for next, more := uint64(0), true; more; more = next != 0 {
		next = r.scheduler.ScanTubes(next, 7, func(name string) { names = append(names, name) })
	}
	slices.Sort(names)
	return names
}

func TestAPauseOutlastsItsTube(t *testing.T) {
	r := newRig()
	r.scheduler.SetPause("mail", 20)
	equal(t, "exists", r.scheduler.Exists("mail"), false)
	r.workOneJob("mail")
	recorded := &memoryJournal{file: 1}
	r.scheduler.Record(recorded)
	for _, r.journal = range []*memoryJournal{r.journal, recorded} {
		r := r.restart(start + 5*second)
		s, c := r.scheduler, r.connect()
		equal(t, "exists after a restart", s.Exists("mail"), false)
		s.Use(c, "mail")
		stats, _ := s.TubeStats("mail")
		equal(t, "gate", stats.Gate, tube.Paused)
		equal(t, "pause left", stats.PauseLeft, 15*second)
		s.Disconnect(c)
		equal(t, "alarm", s.NextAlarm(), start+20*second)
		r.advanceTo(20 * second)
		equal(t, "paused at its end", s.IsPaused("mail"), false)
		equalSlices(t, "known tubes", r.knownTubes(), []string{tube.DefaultTube})
	}
}

func TestCountersOutlastTheirTubeForAnHour(t *testing.T) {
	r := newRig()
	s := r.scheduler
	puts := func() uint64 { stats, _ := s.LastingStats("mail"); return stats.Puts }
	r.workOneJob("mail")
	r.advanceTo(anHour - 1)
	r.workOneJob("mail")
	equal(t, "puts", puts(), 2)
	equal(t, "alarm", s.NextAlarm(), tube.Never)

	c := r.connect()
	s.Use(c, "mail")
	standard, _ := s.TubeStats("mail")
	equal(t, "standard puts", standard.Puts, 0)
	r.advanceTo(3 * anHour)
	equal(t, "puts while it exists", puts(), 2)
	s.Use(c, "only-named")
	s.Disconnect(c)
	equalSlices(t, "known tubes", r.knownTubes(), []string{tube.DefaultTube, "mail"})
	equal(t, "known until", s.Known("mail", start+4*anHour-1), true)
	equal(t, "known after", s.Known("mail", start+4*anHour), false)

	r.advanceTo(4 * anHour)
	equalSlices(t, "known tubes after an hour", r.knownTubes(), []string{tube.DefaultTube})
	r.workOneJob("mail")
	equal(t, "puts after an hour", puts(), 1)
}

func TestATubeForEachJobTakesBoundedMemory(t *testing.T) {
	const kept = 10_000
	r := newRig()
	s, overhead := r.scheduler, r.scheduler.Overhead()
	s.SetJournal(nil)
	s.SetPause("paused", 7200)
	equal(t, "a pause is charged", s.Overhead() > overhead, true)
	equal(t, "a pause counts as a tube", s.TubeCount(), 2)
	overhead = s.Overhead()
	for i := range 2 * kept {
		r.advanceTo(tube.Time(i))
		r.workOneJob(fmt.Sprint("job-", i))
	}
	equal(t, "known tubes", len(r.knownTubes()), kept+2)
	equal(t, "the last to go", s.Known(fmt.Sprint("job-", kept-1), s.Now()), false)
	equal(t, "the first to stay", s.Known(fmt.Sprint("job-", kept), s.Now()), true)
	equal(t, "paused", s.IsPaused("paused"), true)
	equal(t, "overhead", s.Overhead(), overhead)
	equal(t, "places", s.ScanTubes(0, kept+3, func(string) {}), 0)
}

func TestAScanMeetsATubeOnceThoughItComesAndGoes(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	names := []string{"a", "b", "c", tube.DefaultTube}
	for _, name := range names {
		r.workOneJob(name)
	}
	var met []string
	for next, i := uint64(0), 0; i == 0 || next != 0; i++ {
		s.Use(c, names[(i+2)%3])
		next = s.ScanTubes(next, 1, func(name string) { met = append(met, name) })
	}
	slices.Sort(met)
	equalSlices(t, "tubes", met, names)
}

func TestLowerLevelsForgetTubes(t *testing.T) {
	r := newRig()
	s, c := r.scheduler, r.connect()
	s.SetPause("loaded", 60)
	s.SetLevel(2)
	r.workOneJob("counted")
	for _, name := range []string{"lost", "kept"} {
		s.Use(c, name)
		s.Pause(name, 60)
	}
	s.KeepPause("kept")
	s.Disconnect(c)
	equalSlices(t, "tubes", slices.Collect(s.Tubes()), []string{tube.DefaultTube, "loaded", "kept"})
	equalSlices(t, "known tubes", r.knownTubes(), []string{tube.DefaultTube, "kept", "loaded"})
}
