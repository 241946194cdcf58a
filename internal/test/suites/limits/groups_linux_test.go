package limits_test

import (
	"fmt"
	"slices"
	"testing"

	"beanpole/internal/test/testbed"
)

// Each job has a group of its own with a long name, which takes more memory than the job does.
func TestGroupsCountTowardsTheMemoryLimit(t *testing.T) {
	t.Parallel()
	const batchSize = 1000
	config := testbed.File(t, "c.toml", "[[tube]]\nmatch = 'default'\ngroup_by = 'k'\ngroup_rate = '1/1h'\n")
	s := startCapped(t, 32, "--config", config)
	producer, batch, jobs := s.Dial(), make([]string, batchSize), 0
	for accepted := batchSize; accepted == batchSize; jobs += accepted {
		if jobs*500 > s.limit {
			t.Fatalf("%d jobs were accepted, as if their groups took no memory", jobs)
		}
		for i := range batch {
			batch[i] = testbed.PutCommand(0, 0, 600, fmt.Sprintf(`{"k":"t%0110d"}`, jobs+i))
		}
		accepted = pipeline(producer, batch, "INSERTED")
	}
	s.AwaitLog("the memory limit is reached")

	worker := s.Dial()
	for done := 0; done < jobs; done += batchSize {
		commands := slices.Repeat([]string{"reserve-with-timeout 0"}, min(batchSize, jobs-done))
		if n := pipeline(worker, commands, "RESERVED"); n != len(commands) {
			t.Fatalf("the worker got %d of %d jobs", done+n, jobs)
		}
		for i := range commands {
			commands[i] = fmt.Sprint("delete ", done+i+1)
		}
		pipeline(worker, commands, "DELETED")
	}
	if stats := worker.Stats("describe-tube default"); stats["cmd-delete"] != fmt.Sprint(jobs) || stats["current-groups"] != "0" {
		t.Errorf("after %d jobs, the tube is %v", jobs, stats)
	}
	producer.Put(0, 0, 60, "room again")
}

func TestAFullGroupIsNamedAndLeavesTheOthersOpen(t *testing.T) {
	t.Parallel()
	s := start(t, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = 'default'\ngroup_by = 'k'\ngroup_max_jobs = 1\nmax_jobs = 2\n"))
	c := s.Dial()
	const forger = `{"k":"a\n\u001b[2Jforged"}`
	c.Put(0, 0, 60, forger)
	c.Expect(testbed.PutCommand(0, 0, 60, forger), refused)
	s.wantRefusals("group_max_jobs", 1, "the group has its group_max_jobs")
	s.AwaitLog(`a\\n\\x1b[2Jforged`)

	c.Put(0, 0, 60, `{"k":"b"}`)
	c.Expect(testbed.PutCommand(0, 0, 60, `{"k":"c"}`), refused)
	s.wantRefusals("max_jobs", 1, "the tube has its max_jobs")
}
