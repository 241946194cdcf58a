// Package durability_test holds the real binary to docs/durability.md.
package durability_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"beanpole/internal/test/testbed"
)

var kills = flag.Int("kills", 20, "how often TestKillsUnderLoad kills the server")

func TestKillsUnderLoad(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := testbed.Start(t, "-b", t.TempDir(), "-s32768")
	var acknowledged atomic.Int64
	users := make([]*user, 8)
	for i := range users {
		users[i] = &user{
			tube: fmt.Sprint("tube", i), random: rand.New(rand.NewPCG(2, uint64(i))),
			acknowledged: &acknowledged, jobs: map[int]job{},
		}
	}

	ids, migrated := map[int]bool{}, 0
	for round := range *kills {
		var load sync.WaitGroup
		for _, u := range users {
			conn := s.Dial()
			load.Go(func() {
				if err := u.work(conn); err != nil {
					t.Errorf("round %d: %v", round, err)
				}
			})
		}
		c, enough := s.Dial(), acknowledged.Load()+200+random.Int64N(1500)
		testbed.Eventually(t, "the load to get going", func() bool { return acknowledged.Load() >= enough || t.Failed() })
		migrated += number(t, c.Stats("stats")["binlog-records-migrated"])
		s.Kill()
		load.Wait()
		_ = c.Close()

		s.Restart([]string{"-f0", "-f5", "-F"}[round%3], "--body-cache", []string{"64kB", "0"}[round%2])
		c = s.Dial()
		for _, u := range users {
			u.check(t, c, ids)
		}
		if _ = c.Close(); t.Failed() {
			t.Fatalf("after kill %d", round+1)
		}
	}
	if migrated == 0 {
		t.Error("the log was never compacted")
	}
	t.Logf("%d kills, %d acknowledged commands, %d jobs, %d records compacted", *kills, acknowledged.Load(), len(ids), migrated)
}

// check compares the user's tube with what was acknowledged. The one command
// that had no reply may have happened or not.
func (u *user) check(t *testing.T, c *testbed.Client, ids map[int]bool) {
	t.Helper()
	for _, id := range u.inserted {
		if ids[id] {
			t.Errorf("the id %d was given out twice", id)
		}
		ids[id] = true
	}
	for _, id := range u.deleted {
		c.Expect(fmt.Sprint("peek ", id), "NOT_FOUND")
	}
	u.inserted, u.deleted = nil, nil

	for id, want := range u.jobs {
		got := fetch(t, c, id)
		if got != want.restarted() && (id != u.unanswered.id || got != u.unanswered.result.restarted()) {
			t.Errorf("job %d is %v, want %v", id, got, want.restarted())
		}
		u.set(id, got)
	}

	c.Expect("use "+u.tube, "USING "+u.tube)
	if u.unanswered.id == 0 && u.unanswered.result != (job{}) {
		// A new job is the most urgent, so it is the first if it is there.
		var id int
		if line, body := c.Do("peek-ready"); body == u.unanswered.result.body {
			_, _ = fmt.Sscanf(line, "FOUND %d", &id)
			u.set(id, u.unanswered.result)
			u.inserted = append(u.inserted, id)
		}
	}
	stats, total := c.Stats("stats-tube "+u.tube), 0
	for _, state := range []string{"ready", "delayed", "buried"} {
		total += number(t, stats["current-jobs-"+state])
	}
	if total != len(u.jobs) {
		t.Errorf("%s has %d jobs, want %d", u.tube, total, len(u.jobs))
	}
}

// fetch returns the zero job if there is none.
func fetch(t *testing.T, c *testbed.Client, id int) job {
	t.Helper()
	line, body := c.Do(fmt.Sprint("peek ", id))
	if line == "NOT_FOUND" {
		return job{}
	}
	stats := c.Stats(fmt.Sprint("stats-job ", id))
	n := func(key string) int { return number(t, stats[key]) }
	return job{body, stats["state"], n("pri"), n("reserves"), n("releases"), n("buries"), n("kicks")}
}

var number = testbed.Number
