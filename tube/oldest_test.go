package tube_test

import (
	"testing"

	"beanpole/tube"
)

func TestTheOldestWaitIsFoundBehindManyUrgentJobs(t *testing.T) {
	for name, delay := range map[string]uint32{"fresh": 0, "that were delayed": 1} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, tube.Policy{Match: "a", GroupBy: byKey})
			s.scheduler.Put(s.client, 9, 0, 60, keyed(1))
			s.wait(58 * tube.Second)
			for i := range uint32(900) {
				s.scheduler.Put(s.client, i%3, delay, 60, keyed(1))
			}
			s.wait(2 * tube.Second)
			group, _ := s.scheduler.Group("a", "1")
			equal(t, "of the group", group.Oldest, 60*tube.Second)
			equal(t, "of the tube", s.scheduler.OldestWait("a"), 60*tube.Second)
		})
	}
}
