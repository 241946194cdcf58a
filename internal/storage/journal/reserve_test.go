package journal_test

import (
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

func TestAReserveWaitsForASyncOnlyIfARestartNeedsIt(t *testing.T) {
	for name, test := range map[string]struct {
		policy tube.Policy
		delay  uint32
		syncs  int
	}{
		"a ready job":            {},
		"a limit of concurrency": {policy: tube.Policy{Concurrency: 2}},
		"a delayed job":          {delay: 60, syncs: 1},
		"a limit of attempts":    {policy: tube.Policy{MaxAttempts: 1}, syncs: 1},
		"a backoff":              {policy: tube.Policy{Backoff: []tube.Time{tube.Second}}, syncs: 1},
		"expiry":                 {policy: tube.Policy{ExpireAfter: 60 * tube.Second}, syncs: 1},
	} {
		t.Run(name, func(t *testing.T) {
			test.policy.Match = tube.DefaultTube
			b := benchWith(t, new(crashfs.Dir), test.policy)
			id := b.admitted().Put(b.client, 0, test.delay, 60, nil)
			b.pass()
			calls := count(b.dir)
			b.admitted().ReserveJob(b.client, id)
			if b.pass(); calls["Sync"] != test.syncs {
				t.Errorf("the reserve took %d syncs", calls["Sync"])
			}
			if job := newBench(t, b.dir.Kill(), segmentSize, 0).Describe(id); job.Attempts != 1 {
				t.Errorf("a kill has left %+v", job)
			}
			b.admitted().Delete(b.client, id)
			if b.pass(); calls["Sync"] != test.syncs+1 {
				t.Errorf("the reserve and the delete took %d syncs", calls["Sync"])
			}
		})
	}
}

func TestAReserveDoesNotPostponeTheSyncOfAnotherChange(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 1<<20, 0)
	b.put(1)
	b.pass()
	calls := count(b.dir)
	b.ReserveJob(b.client, b.put(1))
	if b.pass(); calls["Sync"] != 1 {
		t.Errorf("a put and a reserve took %d syncs", calls["Sync"])
	}
}

func TestALongJobsReservationIsSyncedWhileItRuns(t *testing.T) {
	b := newBench(t, new(crashfs.Dir), 1<<20, 0)
	id := b.put(1)
	b.pass()
	b.ReserveJob(b.client, id)
	b.pass()
	must(t, b.idle(b.Now()+tube.Time(interval)))
	for seed := range uint64(20) {
		if job := newBench(t, b.dir.PowerCut(seed), 1<<20, 0).Describe(id); job.Attempts != 1 {
			t.Fatalf("a power cut has left %+v", job)
		}
	}
}
