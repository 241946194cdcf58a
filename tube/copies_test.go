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
type input func(*host) any

// An observed is an input, and all that it led to.
type observed struct {
	input   input
	outcome string
	digest  uint64
}

const copiedClients = 4

// newRigToCopy returns a rig with the clients that an inputDrawer's inputs need.
func newRigToCopy() *rig {
	r := newRig()
	r.postpones, r.scheduler.late = true, true
	for range copiedClients {
		c := r.connect()
		r.scheduler.Watch(c, "a")
		r.scheduler.Watch(c, "b")
	}
	return r
}

// The rules change a job or two at a time here, so that commands, further changes and
// snapshots fall in between.
func TestARestoredCopyStaysEqualWhileRulesChange(t *testing.T) {
	midway, withKeys := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		original := newRigToCopy()
		var d inputDrawer
		for range 3 {
			var log []observed
			run := func(n int) {
				for range n {
					log = append(log, original.observe(t, d.input(t, original.scheduler)))
				}
			}
			run(20)
			original.observe(t, d.reload(t))
			run(rapid.IntRange(0, 4).Draw(t, "inputs before the snapshot"))
			if log = nil; original.scheduler.ChangesRules() {
				midway++
			}
			if len(d.outstanding) > 0 {
				withKeys++
			}
			digest := original.scheduler.Digest()
			data := write(t, original.scheduler.Snapshot(), func() { run(rapid.IntRange(0, 8).Draw(t, "inputs between its steps")) })
			run(12)

			restored := &rig{postpones: true, scheduler: original.scheduler}
			restored.scheduler = restored.restore(t, data, digest)
			restored.scheduler.ShareListsEarly()
			for _, want := range log {
				got := restored.observe(t, want.input)
				equal(t, "the copy's outcome", got.outcome, want.outcome)
				equal(t, "the copy's digest", got.digest, want.digest)
			}
			equalSlices(t, "the jobs that the copy finds keyless", restored.scheduler.allKeyless(), original.scheduler.allKeyless())
			if rapid.Bool().Draw(t, "go on with the copy") {
				original = restored
			}
		}
		s := original.scheduler
		s.late = false
		s.Advance(s.Now(), math.MaxInt)
		for _, job := range s.Scan(0) {
			if want := keysOf(s.bodies[job.ID], s.KeyRules(job.Tube)); want.GroupRule != 0 {
				equal(t, "a job's group in the end", job.Group, want.Group)
			}
		}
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
	equal(t, "some were begun with keys outstanding", withKeys > 0, true)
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
	return observed{in, outcome, r.scheduler.Digest()}
}

// ids returns a tube's ready jobs as they are listed.
func ids(s *host, name string) (listed []uint64) {
	for _, job := range s.Jobs(name, tube.Ready, tube.Cursor{}) {
		listed = append(listed, job.ID)
	}
	return listed
}

// An inputDrawer draws the inputs of one run.
type inputDrawer struct {
	reloads     [][]tube.Policy // they often come again, so that old keys become right again
	outstanding []readKeys
}

func (d *inputDrawer) reload(t *rapid.T) input {
	if len(d.reloads) < 2 || rapid.Bool().Draw(t, "new policies") {
		d.reloads = append(d.reloads, rapid.SliceOfN(rapid.OneOf(groupPolicies, policies), 1, 3).Draw(t, "policies"))
	} else {
		d.reloads = append(d.reloads, d.reloads[len(d.reloads)-2])
	}
	drawn := d.reloads[len(d.reloads)-1]
	budget := rapid.IntRange(0, 4).Draw(t, "budget")
	return func(s *host) any { s.SetPoliciesWithin(drawn, budget); return nil }
}

var inputVerbs = rapid.SampledFrom([]string{
	"put", "reserve", "advance", "put", "release", "delete", "put", "advance", "bury", "kick", "move", "return",
	"reserve-job", "touch", "reconnect", "reload", "put", "read keys", "set keys", "set keys",
})

// keys delivers some of the keys that were read, in any order.
func (d *inputDrawer) keys(t *rapid.T) input {
	shuffled := rapid.Permutation(d.outstanding).Draw(t, "order")
	kept := rapid.IntRange(0, len(shuffled)/2).Draw(t, "kept")
	d.outstanding = shuffled[:kept:kept]
	return func(s *host) any {
		for _, one := range shuffled[kept:] {
			s.SetKeys(one.job, one.keys, false)
		}
		return nil
	}
}

func (d *inputDrawer) input(t *rapid.T, s *host) input {
	verb, client := inputVerbs.Draw(t, "verb"), rapid.Uint64Range(1, copiedClients).Draw(t, "client")
	id, name := rapid.Uint64Range(0, s.Stats().Puts).Draw(t, "id"), tubeNames.Draw(t, "tube")
	switch verb {
	case "reload":
		return d.reload(t)
	case "read keys":
		for _, id := range s.allKeyless() {
			d.outstanding = append(d.outstanding, readKeys{id, s.keysNow(id), "", ""})
		}
		return func(*host) any { return nil }
	case "set keys":
		return d.keys(t)
	case "advance":
		now, budget := s.Now()+ticks.Draw(t, "tick"), rapid.IntRange(0, 4).Draw(t, "budget")
		return func(s *host) any { s.Advance(now, budget); return nil }
	case "kick":
		return func(s *host) any { return s.KickJob(id) }
	case "move":
		return func(s *host) any { return s.Move(id, name) }
	case "return":
		return func(s *host) any { return s.Return(id) }
	case "reconnect":
		return func(s *host) any { s.Disconnect(s.Client(client)); return s.Watch(s.Connect(client), name) }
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
	return func(s *host) any {
		switch c := s.Client(client); {
		case c.Waiting():
			s.Interrupt(c)
			return nil
		case c.Unconfirmed() != 0 && verb == "release":
			s.TakeBack(c)
			return nil
		case c.Unconfirmed() != 0:
			return idOf(s.Confirm(c))
		case verb == "put":
			s.Use(c, name)
			last := s.LastID() // a put may name any of several duplicates
			id := s.Put(c, priority, delay, 10, []byte(body))
			return [...]bool{id == 0, id > last}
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
