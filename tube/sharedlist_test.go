package tube_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"beanpole/tube"
)

const listLength = 40

// longWatcher connects a client that watches many tubes, from the given one round.
func (r *rig) longWatcher(from int, more ...string) *tube.Client {
	c := r.connect()
	for i := range listLength {
		r.scheduler.Watch(c, strconv.Itoa((from+i)%listLength))
	}
	for _, name := range more {
		r.scheduler.Watch(c, name)
	}
	return c
}

func (r *rig) settle(clients ...*tube.Client) {
	for _, c := range slices.Repeat(clients, 8) {
		r.scheduler.Reserve(c, 0)
	}
}

func TestClientsWithTheSameLongListShareIt(t *testing.T) {
	r := newRig()
	s, a, b, other, short := r.scheduler, r.longWatcher(0), r.longWatcher(7), r.longWatcher(0, "more"), r.connect()
	expect := func(when string, want ...int) {
		t.Helper()
		equalSlices(t, "sharers "+when, []int{a.Sharers(), b.Sharers(), other.Sharers(), short.Sharers()}, want)
	}
	s.Reserve(a, 0)
	expect("at first", 0, 0, 0, 0)
	r.settle(a, b, other, short)
	expect("once settled", 2, 2, 1, 0)
	s.Watch(a, "3")
	s.Ignore(a, "more")
	expect("after commands that change nothing", 2, 2, 1, 0)
	s.Bar(other, func(name string) bool { return name == "more" })
	s.Ignore(b, "3")
	expect("after changes", 1, 0, 0, 0)
	r.settle(b, other)
	expect("once settled again", 2, 1, 2, 0)
}

func TestATubeIsInOnlySoManySharedLists(t *testing.T) {
	r := newRig()
	var clients []*tube.Client
	for i := range 17 {
		clients = append(clients, r.longWatcher(0, "own-"+strconv.Itoa(i)))
	}
	sameList := r.longWatcher(0, "own-0")
	r.settle(append(clients, sameList)...)
	equal(t, "the 16th list's sharers", clients[15].Sharers(), 1)
	equal(t, "the 17th list's sharers", clients[16].Sharers(), 0)
	equal(t, "a known list's sharers", sameList.Sharers(), 2)
	r.scheduler.Disconnect(clients[1])
	r.settle(clients[16])
	equal(t, "the 17th list's sharers, given room", clients[16].Sharers(), 1)
}

// randomStep does one thing at random, and returns the job that it reserved, if any.
func (r *rig) randomStep(random *rand.Rand, clients []*tube.Client) (reserved uint64) {
	s, c, name := r.scheduler, clients[random.IntN(len(clients))], strconv.Itoa(random.IntN(listLength))
	id := s.Stats().Puts - random.Uint64N(min(s.Stats().Puts, 20)+1)
	switch n := random.IntN(200); {
	case n == 0:
		s.Bar(c, func(tube string) bool { return tube == name && id%2 == 0 })
	case n < 4:
		s.Pause(name, random.Uint32N(3))
	case n < 8:
		r.advanceTo(s.Now() - start + second)
	case n < 12:
		s.Interrupt(c)
	case c.Waiting():
	case n == 12:
		s.Ignore(c, name)
	case n == 13:
		s.Watch(c, name)
	case n < 45:
		s.Use(c, name)
		s.Put(c, random.Uint32N(3), random.Uint32N(5)/4, 3, nil)
	case n < 60:
		s.Delete(c, id)
	default:
		if _, job := s.Reserve(c, s.Now()+tube.Time(random.IntN(2))*second); job != nil {
			if reserved = job.ID; n < 190 {
				s.Delete(c, reserved)
			}
		}
	}
	return reserved
}

func TestSharingChangesNoOutcome(t *testing.T) {
	for seed := range uint64(3) {
		rigs := [2]*rig{newRig(), newRig()}
		rigs[1].scheduler.ShareNoLists()
		var clients [2][]*tube.Client
		var random [2]*rand.Rand
		for side, r := range rigs {
			random[side] = rand.New(rand.NewPCG(seed, 0))
			r.setPolicies([]tube.Policy{{Match: "1*", Concurrency: 1}, {Match: "2*", Rate: 1, Period: second}})
			for i := range 24 {
				clients[side] = append(clients[side], r.longWatcher(i, "own-"+strconv.Itoa(i%3)))
			}
		}
		sharedWaits := 0
		for step := range 4000 {
			equal(t, "reserved", rigs[0].randomStep(random[0], clients[0]), rigs[1].randomStep(random[1], clients[1]))
			rigs[0].expectWakes(t, rigs[1].wakes...)
			rigs[1].wakes = nil
			with, _ := rigs[0].scheduler.TubeStats("0")
			without, _ := rigs[1].scheduler.TubeStats("0")
			equal(t, "waiting", with.Waiting, without.Waiting)
			if c := clients[0][step%24]; c.Waiting() && c.Sharers() > 1 {
				sharedWaits++
			}
			if step%200 == 0 {
				equal(t, "fault", rigs[0].scheduler.Check(), nil)
				equal(t, "digest", rigs[0].scheduler.Digest(), rigs[1].scheduler.Digest())
			}
		}
		if sharedWaits < 100 {
			t.Errorf("only %d clients were seen waiting on a shared list", sharedWaits)
		}
	}
}
