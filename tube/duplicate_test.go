package tube_test

import (
	"fmt"
	"testing"

	"beanpole/tube"
)

var uniqueTube = tube.Policy{Match: "a", Unique: true}

// shopAt returns a shop that has had its policies at a level from the start.
func shopAt(t *testing.T, level int, policies ...tube.Policy) *shop {
	s := newShop(t)
	s.scheduler.SetLevel(level)
	s.setPolicies(policies)
	return s
}

// goOnRestored replaces the scheduler with a copy from a snapshot.
func (s *shop) goOnRestored(level int) {
	copied := s.restoreAt(s.t, level, write(s.t, s.scheduler.Snapshot(), func() {}), s.scheduler.Digest())
	s.scheduler, s.client = copied, copied.Client(s.client.ID())
}

// dispatch puts a Laravel job, which differs from the others only in its uuid.
func (s *shop) dispatch(delay uint32) uint64 {
	body := fmt.Sprintf(`{"uuid":"%d","displayName":"A","job":"A@b","maxTries":null}`, s.scheduler.Stats().Puts)
	return s.scheduler.Put(s.client, 0, delay, 60, []byte(body))
}

func TestALaravelJobIsADuplicateOnlyWithTheSameDelay(t *testing.T) {
	s := newShop(t, uniqueTube)
	for _, anew := range []func(){func() {}, s.restart, func() { s.goOnRestored(3) }} {
		anew()
		equal(t, "a job for an hour from now", s.dispatch(3600), 1)
		equal(t, "a job for now", s.dispatch(0), 2)
		equal(t, "a job for a minute from now", s.dispatch(60), 3)
	}
	s.scheduler.Delete(s.client, 2)
	s.wait(60 * second)
	equal(t, "a push behind a job whose delay has ended", s.dispatch(0), 3)
	equal(t, "a delayed job behind that", s.dispatch(60), 4)
	equal(t, "checking", s.scheduler.Check(), nil)
}

func TestOnlyLaravelsPushPassesAJobInItsBackoff(t *testing.T) {
	s := newShop(t, tube.Policy{Match: "a", Unique: true, Backoff: []tube.Time{300 * second}})
	s.fail(s.put("record"))
	s.fail(s.dispatch(0))
	equal(t, "another body", s.put("record"), 1)
	equal(t, "a push", s.dispatch(0), 3)
}

func TestAPutIsNoDuplicateOfAnyPeekedJob(t *testing.T) {
	s := newShop(t, uniqueTube)
	for _, body := range []string{"x", "y", "z", "later"} {
		s.put(body)
	}
	for _, id := range []uint64{1, 3, 2} {
		s.scheduler.NotePeek(s.client, id)
	}
	s.goOnRestored(3)
	equal(t, "a copy by another client", s.scheduler.Put(s.worker("a"), 0, 0, 60, []byte("x")), 1)
	equal(t, "a copy of a newer job", s.put("later"), 4)
	for range 2 {
		equalSlices(t, "the copies", []uint64{s.put("x"), s.put("y"), s.put("z")}, []uint64{5, 6, 7})
	}
	s.scheduler.NotePeek(s.client, 5)
	equal(t, "a copy of a copy", s.put("x"), 8)
	equal(t, "checking", s.scheduler.Check(), nil)
}

func TestAPeekCountsFromTheThirdLevelOn(t *testing.T) {
	s := shopAt(t, 2, uniqueTube)
	s.scheduler.NotePeek(s.client, s.put("x"))
	equal(t, "a copy", s.put("x"), 1)
}

func TestUniqueKeysAreReadAgainAtTheThirdLevel(t *testing.T) {
	s := shopAt(t, 2, uniqueTube)
	s.dispatch(0)
	s.goOnRestored(2)
	equal(t, "an equal job at level 2", s.dispatch(0), 2)
	s.scheduler.Delete(s.client, 2)
	s.scheduler.SetLevel(3)
	equal(t, "an equal job at level 3", s.dispatch(0), 1)
}

func TestJobsAreRegroupedAtTheThirdLevel(t *testing.T) {
	const jobs = 3000 // more than one slice
	s := shopAt(t, 2, tube.Policy{Match: "a", GroupBy: []string{"c"}, Ordered: true})
	s.put(`{"c":42}`)
	s.expectReserve(1)
	for range jobs {
		s.put(`{"c":"42"}`)
	}
	s.goOnRestored(2)
	s.wait(0)
	equal(t, "the group at level 2", s.scheduler.Describe(2).Group, `"42"`)

	s.scheduler.SetLevel(3)
	for slices := 0; s.scheduler.NextAlarm() <= s.scheduler.Now(); slices++ {
		equal(t, "the slices go on and on", slices > 10, false)
		s.goOnRestored(3)
		s.scheduler.Advance(s.scheduler.Now(), 1024)
		s.put(`{"c":"42"}`)
		s.expectReserve(0)
	}
	equal(t, "the group at level 3", s.scheduler.Describe(jobs).Group, "42")
	s.scheduler.Delete(s.client, 1)
	s.expectReserve(2)
	s.expectReserve(0)
	equal(t, "checking", s.scheduler.Check(), nil)
}
