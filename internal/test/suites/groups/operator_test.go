package groups_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAnOperatorOnAnotherNodeTakesJobsFromWorkers(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3, configFlag(t)).Nodes[0].Leader()
	leader.AwaitLog("feature level has risen")
	own, other := leader.Others()[0], leader.Others()[1]
	operator, hung := connect(t, own.Addr, "hooks"), connect(t, other.Addr, "hooks")
	operator.awaitStat("describe-tube hooks", "policy-match", "hooks")
	operator.put("a1 a2")

	id := hung.take("a1")
	operator.Expect("release-job "+id, "RELEASED")
	hung.take("a1") // it is still the first of its group
	holder := operator.Stats("describe-job " + id)["holder"]
	hung.Send("reserve\r\ndelete " + id + "\r\n")
	operator.awaitStat("stats-tube hooks", "current-waiting", "1")
	operator.Expect("disconnect "+holder, "DISCONNECTED")
	if rest, _ := io.ReadAll(hung); len(rest) > 0 {
		t.Errorf("the closed connection got %q", rest)
	}
	operator.awaitStat("stats-tube hooks", "current-watching", "1")
	operator.expectStat("describe-job "+id, "reserves", "0")
	testbed.Eventually(t, "two events by the operator", func() bool {
		_, events := operator.Do("job-history " + id)
		byOperator := 0
		for event := range strings.SplitSeq(events, "- event: ") {
			if strings.HasPrefix(event, "revoke") && strings.Contains(event, "node: "+own.Name) {
				byOperator++
			}
		}
		return byOperator == 2
	})
	operator.expectWork("a1 a2")

	operator.Expect("pause-group hooks 60 a b", "PAUSED")
	own.AwaitLog("command=release-job connection=" + holder + " count=1 job=" + id + " node=" + other.Name)
	own.AwaitLog("command=disconnect connection=" + holder + " count=1 node=" + other.Name)
	own.AwaitLog(`command=pause-group count=0 group="a b"`)
}

func TestAllOfADisconnectedWorkersManyJobsRunAgain(t *testing.T) {
	t.Parallel()
	const jobs = 600 // more than go back at once
	server := testbed.Start(t, configFlag(t))
	operator, hung := connect(t, server.Addr, "named"), connect(t, server.Addr, "named")
	for i := range jobs {
		hung.Send(testbed.PutCommand(0, 0, 600, fmt.Sprintf(`{"tenant":%d}`, i)) + "\r\nreserve\r\n")
	}
	for range 2 * jobs {
		hung.Reply()
	}
	operator.Expect("disconnect "+operator.Stats("describe-job 1")["holder"], "DISCONNECTED")
	operator.awaitStat("stats-tube named", "current-jobs-ready", fmt.Sprint(jobs))
}

func TestPausesOfGroupsAreBoundedAndOutlastCompaction(t *testing.T) {
	t.Parallel()
	const limit = 10_000
	server := testbed.Start(t, "-b", t.TempDir(), "-s", "65536", "-F", configFlag(t))
	w := connect(t, server.Addr, "fair")
	pause := func(from, to int) {
		for ; from < to; from += 500 {
			var commands strings.Builder
			for i := range 500 {
				fmt.Fprintf(&commands, "pause-group fair 3600 %d\r\n", from+i)
			}
			w.Send(commands.String())
			for range 500 {
				if line, _ := w.Reply(); line != "PAUSED" {
					t.Fatalf("a pause got %s", line)
				}
			}
		}
	}
	pause(0, limit)
	w.Expect("pause-group fair 3600 a", "OUT_OF_MEMORY")
	for range 3 { // which leaves the first segment with little else that is live
		pause(500, limit)
	}
	testbed.Eventually(t, "compaction", func() bool { return w.Stats("stats")["binlog-oldest-index"] != "1" })
	server.Restart()
	w = connect(t, server.Addr, "fair")
	w.expectStat("describe-group fair 0", "held-back", "group-paused")
	w.Expect("pause-group fair 3600 a", "OUT_OF_MEMORY")
	w.Expect("pause-group fair 0 0", "PAUSED")
	w.Expect("pause-group fair 3600 a", "PAUSED")
}
