package tube_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"beanpole/tube"
)

// A cachedShop is a shop with a tiny cache.
type cachedShop struct {
	*shop
	reader *reader
}

func newCachedShop(t *testing.T, policies ...tube.Policy) *cachedShop {
	s := newShop(t, policies...)
	return &cachedShop{s, s.limitBodies()}
}

func keyedBody(key, size int) string {
	return fmt.Sprintf(`{"key":%d}%s`, key, strings.Repeat(" ", size))
}

// putAbsent puts a job with the key 1 that is too large for the cache.
func (s *cachedShop) putAbsent() uint64 {
	s.t.Helper()
	id := s.put(keyedBody(1, 2*tinyCache))
	equal(s.t, "the job is absent", s.scheduler.Describe(id).Absent, true)
	return id
}

func (s *cachedShop) upgrade() {
	s.t.Helper()
	restored, err := tube.Restore(write(s.t, s.scheduler.Snapshot(), func() {}), s.config().Wake)
	equal(s.t, "restoring", err, nil)
	s.scheduler, s.client = restored, restored.Client(s.client.ID())
	s.reader.attach(restored)
}

func (s *cachedShop) resume() {
	cache := s.scheduler.BodyCache()
	s.reader.instant = true
	cache.Resume(len(slices.Collect(cache.Deferred())))
	s.reader.instant = false
}

func (s *cachedShop) expectOffer(c *tube.Client, timeout tube.Time) {
	s.t.Helper()
	if timeout != tube.Never {
		timeout += s.scheduler.Now()
	}
	outcome, _ := s.scheduler.Reserve(c, timeout)
	equal(s.t, "the outcome", outcome, tube.Offered)
}

func TestAReserveDoesNotWaitForTheDiskWithoutEnd(t *testing.T) {
	for name, test := range map[string]struct {
		begin   func(*cachedShop)
		after   tube.Time
		outcome tube.Outcome
	}{
		"a long timeout":  {func(s *cachedShop) { s.expectOffer(s.client, 20*tube.Second) }, 20 * tube.Second, tube.TimedOut},
		"a short timeout": {func(s *cachedShop) { s.expectOffer(s.client, 0) }, 5 * tube.Second, tube.TimedOut},
		"an upgrade": {func(s *cachedShop) {
			s.expectOffer(s.client, 20*tube.Second)
			s.upgrade()
		}, 20 * tube.Second, tube.TimedOut},
		"a hang-up": {func(s *cachedShop) {
			s.expectOffer(s.client, tube.Never)
			s.scheduler.Interrupt(s.client)
		}, 5 * tube.Second, tube.TimedOut},
		"a run of damaged jobs": {func(s *cachedShop) {
			s.expectOffer(s.client, 0)
			for range 3 {
				s.putAbsent()
				s.wait(tube.Second)
				s.scheduler.BodyCache().MarkDamaged(s.client.Offer())
				s.scheduler.Accept(s.client)
			}
			s.scheduler.KickJob(1)
		}, 2 * tube.Second, tube.TimedOut},
		"another job's last second": {func(s *cachedShop) {
			s.scheduler.ReserveJob(s.client, s.scheduler.Put(s.client, 0, 0, 3, nil))
			s.expectOffer(s.client, tube.Never)
		}, 2 * tube.Second, tube.DeadlineSoon},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCachedShop(t)
			s.putAbsent()
			test.begin(s)
			s.wait(test.after - 1)
			s.expectWakes(t)
			s.wait(1)
			s.expectWakes(t, wake{client: s.client.ID(), outcome: test.outcome})
			s.expectCounts(tube.Ready, 0, 0)
			equal(t, "the client still has an offer", s.client.Offered(), false)
		})
	}
}

func TestAnAcceptedOfferNoLongerTimesOut(t *testing.T) {
	s := newCachedShop(t)
	s.putAbsent()
	s.expectOffer(s.client, 0)
	s.reader.instant = true
	s.scheduler.Accept(s.client)
	s.wait(30 * tube.Second)
	s.expectWakes(t)
	s.expectCounts(tube.Reserved, 1, 1)
}

func TestAGrantedBodyOutlastsThoseThatOtherWorkersGet(t *testing.T) {
	s := newCachedShop(t, tube.Policy{Match: "a", Rate: 5, Period: tube.Second})
	for range 5 {
		s.scheduler.Delete(s.client, s.scheduler.ReserveJob(s.client, s.put("")).ID)
	}
	first := s.put(keyedBody(0, 9000))
	for key := range 4 {
		s.reader.lent[s.put(keyedBody(key+1, 15_000))]++
		s.scheduler.Reserve(s.worker("a"), tube.Never)
	}
	s.scheduler.Advance(s.scheduler.Now()+tube.Second, 0) // the reserve comes before the rate's timer

	job := s.scheduler.ReserveJob(s.client, first)
	equal(t, "the worker has its body", string(job.Body) == keyedBody(0, 9000), true)
	equal(t, "the other workers' bodies have pushed it out", s.scheduler.Describe(first).Absent, true)
}

func TestAJobThatAwaitsItsGroupGetsItAfterAnUpgrade(t *testing.T) {
	s := newCachedShop(t)
	s.put(keyedBody(0, 8000))
	id := s.put(keyedBody(7, 12_000))
	s.setPolicies([]tube.Policy{{Match: "a", GroupBy: []string{"key"}}})
	equalSlices(t, "deferred", slices.Collect(s.scheduler.BodyCache().Deferred()), []uint64{id})
	s.reader.instant = true
	s.scheduler.BodyCache().Fill(id)
	s.reader.instant = false
	s.upgrade()
	s.resume()
	equal(t, "the group", s.scheduler.Describe(id).Group, "7")
}

func TestKeysAreAwaitedEvenBeforeAReindex(t *testing.T) {
	s := newCachedShop(t)
	id := s.putAbsent()
	s.setPolicies([]tube.Policy{{Match: "a", UniqueBy: "key"}})
	equal(t, "a put must wait", s.scheduler.AwaitsKeys("a"), true)
	s.resume()
	equal(t, "a put must still wait", s.scheduler.AwaitsKeys("a"), false)
	equal(t, "the duplicate", s.put(keyedBody(1, 0)), id)
}

func TestAnAbsentJobKeepsItsOffsetInASchedulerWithoutALimit(t *testing.T) {
	s := newCachedShop(t)
	id := s.putAbsent()
	restored, err := tube.Restore(write(t, s.scheduler.Snapshot(), func() {}), nil)
	equal(t, "restoring", err, nil)
	receipt := tube.Receipt{File: 1, Size: 2, Offset: 3}
	restored.SetReceipt(id, receipt)
	equal(t, "the receipt", restored.Describe(id).Receipt, receipt)
}

func TestReadingAheadFollowsTheOrderOfService(t *testing.T) {
	s := newCachedShop(t)
	s.put(keyedBody(0, 8000))
	var want []uint64
	for i := range uint32(50) { // each is more urgent than the one before
		want = slices.Insert(want, 0, s.scheduler.Put(s.client, 1000-i, 1, 60, []byte(keyedBody(1, 1000))))
	}
	s.wait(tube.Second)
	s.scheduler.ReserveJob(s.client, 1)
	equalSlices(t, "the jobs in a quarter of the cache", s.scheduler.BodyCache().ReadAhead(), want[:6])
}
