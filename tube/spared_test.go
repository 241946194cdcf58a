package tube_test

import (
	"fmt"
	"math"
	"testing"

	"beanpole/tube"
)

var everyTube = tube.Policy{Match: "*", MaxAttempts: 1, DeadLetter: "dead", ExpireAfter: lifetime}

// deadLetter returns a shop at a level, whose job 1 is a dead letter.
func deadLetter(t *testing.T, level int, policies ...tube.Policy) *shop {
	s := newShop(t)
	s.scheduler.SetLevel(level)
	s.setPolicies(policies)
	s.fail(s.put(""))
	s.expectJob(1, "dead", tube.Ready)
	return s
}

func (s *shop) expectSpared(id uint64) {
	s.t.Helper()
	s.wait(5 * lifetime)
	equal(s.t, "it is still there", s.scheduler.Describe(id) != nil, true)
	s.expectExpiresIn(id, 0, false)
	equal(s.t, "check", s.scheduler.Check(), nil)
}

func TestAPatternDoesNotExpireDeadLetters(t *testing.T) {
	renamed := everyTube
	renamed.DeadLetter = "other"
	for name, then := range map[string]func(*shop){
		"as it is":          func(*shop) {},
		"after a restart":   (*shop).restart,
		"in a former tube":  func(s *shop) { s.setPolicies([]tube.Policy{renamed}); s.restart() },
		"when it was moved": func(s *shop) { s.scheduler.Move(1, "b") },
		"from a snapshot": func(s *shop) {
			s.scheduler = s.restore(s.t, write(s.t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := deadLetter(t, 3, everyTube)
			then(s)
			s.expectSpared(1)
			s.expectExpiry(s.scheduler.Put(s.worker("a"), 0, 0, 60, nil), lifetime)
		})
	}
}

func TestAPatternExpiresNothingInATubeThatAReloadSendsJobsTo(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "*", MaxAttempts: 1, ExpireAfter: lifetime})
	id := s.scheduler.Put(s.worker("dead"), 0, 0, 60, nil) // as a dump is loaded, without an origin
	s.setPolicies([]tube.Policy{everyTube})
	s.expectSpared(id)
}

func TestAPatternDoesNotExpireAJobTwice(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", ExpireAfter: lifetime, ExpireTo: "stale"}, tube.Policy{Match: "*", ExpireAfter: lifetime, ExpireTo: "a"})
	s.expectExpiry(s.put(""), lifetime)
	s.expectSpared(1)
}

func TestDeadLettersExpireByAPolicyThatNamesTheirTube(t *testing.T) {
	named := []tube.Policy{{Match: "dead", ExpireAfter: 2 * lifetime}, everyTube}
	deadLetter(t, 3, named...).expectExpiry(1, 2*lifetime)

	s := deadLetter(t, 3, everyTube)
	s.setPolicies([]tube.Policy{{Match: "*", ExpireAfter: lifetime}})
	s.setPolicies(named)
	s.expectExpiry(1, 2*lifetime)
}

func TestAPatternExpiresDeadLettersAtTheSecondLevel(t *testing.T) {
	deadLetter(t, 2, everyTube).expectExpiry(1, lifetime)
}

// The dead letter's timer is due before the review comes to its tube, or the rescan to it.
func TestADeadLetterIsSparedAsSoonAsTheLevelRises(t *testing.T) {
	for _, policy := range []tube.Policy{everyTube, {Match: "*", ExpireAfter: lifetime}} {
		s := deadLetter(t, 2, everyTube)
		s.setPolicies([]tube.Policy{policy})
		for i := range 5 {
			s.worker(fmt.Sprint("t", i))
		}
		s.scheduler.Advance(start+2*lifetime, 0)
		s.scheduler.SetLevel(3)
		s.scheduler.Advance(start+2*lifetime, math.MaxInt)
		s.expectSpared(1)
	}
}

func TestADefaultDoesNotExpireDeadLettersInAFormerTubeOfTheirs(t *testing.T) {
	named := tube.Policy{Match: "dead", ExpireAfter: lifetime}
	s := deadLetter(t, 3, named, everyTube)
	named.ExpiryByDefault = true
	s.setPolicies([]tube.Policy{named})
	s.expectSpared(1)
}
