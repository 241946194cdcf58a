package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEveryNodeChangesOnlyTheCountedJobs(t *testing.T) {
	const counted = 3000 // several steps
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	worker, operator := leader.Dial(), leader.Others()[0].Dial()
	older := worker.Put(0, 0, 60, "older")
	worker.Do("reserve")
	worker.Send(strings.Repeat("put 0 0 60 0\r\n\r\n", counted))
	for range counted {
		worker.Reply()
	}
	testbed.Eventually(t, "the count to be remembered", func() bool {
		_, tally := operator.Do("count-jobs default remember=x")
		return strings.Contains(tally, fmt.Sprintln("count:", counted))
	})
	worker.Expect("release "+older+" 0 0", "RELEASED")
	worker.Expect("flush-matching default counted=x", "TIMED_OUT") // its node has not counted
	operator.Expect("flush-matching default counted=x", fmt.Sprint("FLUSHED ", counted))
	for _, n := range append(leader.Others(), leader) {
		if _, tally := n.Dial().Do("count-jobs default"); !strings.Contains(tally, "sample: ["+older+"]") {
			t.Errorf("%s is left with %s", n.Name, tally)
		}
	}
}
