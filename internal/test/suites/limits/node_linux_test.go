package limits_test

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestNodesKeepTheBound(t *testing.T) {
	t.Parallel()
	t.Run("with a cache", func(t *testing.T) { expectBoundOnNodes(t, 1, 1.1) })
	t.Run("with all bodies", func(t *testing.T) { expectBoundOnNodes(t, 2.0/3, 3.0/4, "--body-cache", "0") })
}

// The log of a full queue is as large as the queue, and so is a snapshot that a
// node takes up while it still has the old one. The jobs that fit are given as parts of the limit.
func expectBoundOnNodes(t *testing.T, least, most float64, flags ...string) {
	const limitMiB, size, batch = 96, 48 << 10, 20
	cluster := testbed.StartCluster(t, 3, append(flags, "--max-memory", fmt.Sprint(limitMiB, "MiB"))...)
	leader := cluster.Nodes[0].Leader()
	c, behind := leader.Dial(), leader.Others()[0]
	puts, jobs := slices.Repeat([]string{put(size)}, batch), 0
	for n := batch; n > 0 && jobs*size < limitMiB*mib; jobs += n {
		n = pipeline(c, puts, "INSERTED")
	}
	if part := float64(jobs*size) / (limitMiB * mib); part < least || part > most {
		t.Errorf("%d jobs fit, which is %.2f of the limit", jobs, part)
	}

	behind.Signal(syscall.SIGSTOP)
	for id := 1; id+batch < jobs; id += batch {
		for i := range batch {
			c.Send(fmt.Sprint("delete ", id+i, "\r\n"))
		}
		for range batch {
			c.Reply()
		}
		pipeline(c, puts, "INSERTED")
	}
	behind.Signal(syscall.SIGCONT)
	behind.AwaitLog("catching up from the leader's snapshot")
	behind.AwaitService()
	if got, want := behind.Dial().Stats("stats")["current-jobs-ready"], c.Stats("stats")["current-jobs-ready"]; got != want {
		t.Errorf("the node that was behind has %s jobs, want %s", got, want)
	}
	for _, n := range cluster.Nodes {
		peak, bound := n.MiB("VmHWM"), 1.25*limitMiB+50
		if t.Logf("node %s peaked at %.0f MiB, of %.0f allowed", n.Name, peak, bound); peak > bound {
			t.Fail()
		}
	}
}
