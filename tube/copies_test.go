package tube_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// An input is a command that any copy of a scheduler can be given. It returns its outcome.
type input func(*tube.Scheduler) any

// An observed is an input, and all that it led to.
type observed struct {
	input   input
	outcome string
	digest  uint64
}

const copiedClients = 4

// The rules change a job or two at a time here, so that commands, further changes and
// snapshots fall in between.
func TestARestoredCopyStaysEqualWhileRulesChange(t *testing.T) {
	midway := 0
	rapid.Check(t, func(t *rapid.T) {
		original := newRig()
		original.scheduler.MakeOffers()
		for range copiedClients {
			c := original.connect()
			original.scheduler.Watch(c, "a")
			original.scheduler.Watch(c, "b")
		}
		for range 3 {
			var log []observed
			run := func(n int) {
				for range n {
					log = append(log, original.observe(t, drawInput(t, original.scheduler)))
				}
			}
			run(20)
			original.observe(t, drawReload(t))
			run(rapid.IntRange(0, 4).Draw(t, "inputs before the snapshot"))
			if log = nil; original.scheduler.ChangesRules() {
				midway++
			}
			digest := original.scheduler.Digest()
			data := write(t, original.scheduler.Snapshot(), func() { run(rapid.IntRange(0, 8).Draw(t, "inputs between its steps")) })
			run(12)

			restored := new(rig)
			restored.scheduler = restored.restore(t, data, digest)
			restored.scheduler.MakeOffers()
			restored.scheduler.ShareListsEarly()
			for _, want := range log {
				got := restored.observe(t, want.input)
				equal(t, "the copy's outcome", got.outcome, want.outcome)
				equal(t, "the copy's digest", got.digest, want.digest)
			}
			if rapid.Bool().Draw(t, "go on with the copy") {
				original = restored
			}
		}
		s := original.scheduler
		s.Advance(s.Now(), math.MaxInt)
		equal(t, "the rules are still changing", s.ChangesRules(), false)
		for id := range uint64(copiedClients) {
			s.SetSuspended(s.Client(id+1), true)
		}
		for id := range uint64(copiedClients) {
			s.Disconnect(s.Client(id + 1))
		}
		original.expectEmptying(t, s.Connect(1))
	})
	equal(t, "some snapshots were begun while the rules changed", midway > 0, true)
}

func (r *rig) observe(t *rapid.T, in input) observed {
	result := in(r.scheduler)
	equal(t, "check", r.scheduler.Check(), nil)
	outcome := fmt.Sprint(result, r.wakes, r.scheduler.NextAlarm())
	r.wakes = nil
	for _, name := range slices.Collect(r.scheduler.Tubes()) {
		stats, _ := r.scheduler.TubeStats(name)
		outcome += fmt.Sprint(name, stats.Gate, stats.Groups, stats.Waited, ids(r.scheduler, name))
	}
	t.Log(outcome)
	return observed{in, outcome, r.scheduler.Digest()}
}

// ids returns a tube's ready jobs as they are listed.
func ids(s *tube.Scheduler, name string) (listed []uint64) {
	for _, job := range s.Jobs(name, tube.Ready, tube.Cursor{}) {
		listed = append(listed, job.ID)
	}
	return listed
}

func drawReload(t *rapid.T) input {
	drawn := rapid.SliceOfN(rapid.OneOf(groupPolicies, policies), 1, 3).Draw(t, "policies")
	for i := range drawn {
		drawn[i].Unique, drawn[i].UniqueBy = false, "" // a put may name any of several duplicates
	}
	budget := rapid.IntRange(0, 4).Draw(t, "budget")
	return func(s *tube.Scheduler) any { s.SetPoliciesWithin(drawn, budget); return nil }
}

var inputVerbs = rapid.SampledFrom([]string{
	"put", "reserve", "advance", "put", "release", "delete", "put", "advance", "bury", "kick", "move", "return",
	"reserve-job", "touch", "reconnect", "reload", "put",
})

func drawInput(t *rapid.T, s *tube.Scheduler) input {
	verb, client := inputVerbs.Draw(t, "verb"), rapid.Uint64Range(1, copiedClients).Draw(t, "client")
	id, name := rapid.Uint64Range(0, s.Stats().Puts).Draw(t, "id"), tubeNames.Draw(t, "tube")
	switch verb {
	case "reload":
		return drawReload(t)
	case "advance":
		now, budget := s.Now()+ticks.Draw(t, "tick"), rapid.IntRange(0, 4).Draw(t, "budget")
		return func(s *tube.Scheduler) any { s.Advance(now, budget); return nil }
	case "kick":
		return func(s *tube.Scheduler) any { return s.KickJob(id) }
	case "move":
		return func(s *tube.Scheduler) any { return s.Move(id, name) }
	case "return":
		return func(s *tube.Scheduler) any { return s.Return(id) }
	case "reconnect":
		return func(s *tube.Scheduler) any { s.Disconnect(s.Client(client)); return s.Watch(s.Connect(client), name) }
	}
	if n, held := s.Client(client).Held(); n > 0 && verb != "reserve-job" {
		id = slices.Min(slices.Collect(held))
	}
	return drawCommand(t, verb, client, id, name)
}

func drawCommand(t *rapid.T, verb string, client, id uint64, name string) input {
	priority, delay, body := priorities.Draw(t, "priority"), delays.Draw(t, "delay"), commonBodies.Draw(t, "body")
	if verb == "put" && rapid.IntRange(0, 50).Draw(t, "size") == 33 {
		body += strings.Repeat(" ", 3000) // costs more than one timer to regroup
	}
	idOf := func(job *tube.Job) uint64 {
		if job == nil {
			return 0
		}
		return job.ID
	}
	return func(s *tube.Scheduler) any {
		switch c := s.Client(client); {
		case c.Waiting():
			s.Interrupt(c)
			return nil
		case c.Offered():
			_, job := s.Accept(c)
			return idOf(job)
		case verb == "put":
			s.Use(c, name)
			return s.Put(c, priority, delay, 10, []byte(body))
		case verb == "reserve":
			_, job := s.Reserve(c, s.Now()+span(delay))
			return idOf(job)
		case verb == "reserve-job":
			return idOf(s.ReserveJob(c, id))
		case verb == "release":
			return s.Release(c, id, priority, delay)
		case verb == "bury":
			return s.Bury(c, id, priority)
		case verb == "touch":
			return s.Touch(c, id)
		default:
			return s.Delete(c, id)
		}
	}
}
