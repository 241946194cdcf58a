package journal_test

import (
	"strings"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

func benchWith(t *testing.T, dir *crashfs.Dir, policy tube.Policy) *bench {
	t.Helper()
	r, err := open(dir, segmentSize, 0, epoch, policy)
	must(t, err)
	return &bench{r, t, dir}
}

// Each of these ends all reservations, with no command that could be refused.
var endings = map[string]func(*bench, tube.Policy){
	"timeouts": func(b *bench, _ tube.Policy) {
		for now := b.Now() + 7200*tube.Second; b.NextAlarm() <= now; {
			b.admitted().Advance(now, 32)
		}
	},
	"a disconnect": func(b *bench, _ tube.Policy) {
		b.Disconnect(b.client)
		b.client = b.Connect(1)
	},
	"a restart": func(b *bench, policy tube.Policy) { *b = *benchWith(b.t, b.dir.Kill(), policy) },
}

func TestJobsThatComeBackLeaveRoomToEmptyAFullDisk(t *testing.T) {
	t.Parallel()
	for outcome, c := range map[string]struct {
		policy tube.Policy
		state  tube.State // of a job that stays in its tube
	}{
		"no policy":    {tube.Policy{Match: "another"}, tube.Ready},
		"a backoff":    {tube.Policy{Match: "default", Backoff: []tube.Time{86400 * tube.Second}}, tube.Delayed},
		"dead letters": {tube.Policy{Match: "default", MaxAttempts: 1, DeadLetter: strings.Repeat("t", 200)}, tube.Buried},
	} {
		for cause, end := range endings {
			t.Run(outcome+" after "+cause, func(t *testing.T) {
				b := benchWith(t, new(crashfs.Dir), c.policy)
				b.dir.SetLimit(8 * segmentSize)
				var last uint64
				for id := b.put(0); id != 0; id = b.put(0) {
					last = id
				}
				for id := range last {
					b.admitted().ReserveJob(b.client, id+1)
				}
				b.pass()
				end(b, c.policy)
				b.pass()

				b = benchWith(t, b.dir.Kill(), c.policy)
				for id := last; id > 0; id-- { // the oldest segment dies last
					job := b.Describe(id)
					if job == nil || job.Tube == "default" && job.State != c.state {
						t.Fatalf("job %d is %+v", id, job)
					}
					b.admitted().Delete(b.client, id)
				}
				b.pass()
				id := b.put(0)
				if b.ReserveJob(b.client, id) == nil {
					t.Fatalf("the emptied queue still refuses: %s", &b.log)
				}
				b.Release(b.client, id, 0, 0)
				if job := b.Describe(id); c.policy.DeadLetter != "" && job.Tube != c.policy.DeadLetter {
					t.Errorf("with room again, a dead letter is %+v", job)
				}
			})
		}
	}
}
