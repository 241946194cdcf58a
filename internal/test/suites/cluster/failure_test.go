//go:build unix

package cluster_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// absentAfter is how long a node may be silent before the leader frees its clients' jobs.
const absentAfter = 5 * time.Second

func TestAChangeOfLeaderKeepsOtherNodesClients(t *testing.T) {
	t.Parallel()
	for name, depose := range map[string]func(*testing.T, *testbed.Node){
		"SIGKILL": func(_ *testing.T, leader *testbed.Node) { leader.Kill() },
		"SIGSTOP": func(_ *testing.T, leader *testbed.Node) { leader.Signal(syscall.SIGSTOP) },
		"SIGTERM": func(t *testing.T, leader *testbed.Node) {
			if code := leader.Stop(); code != 0 {
				t.Fatalf("the leader exited %d", code)
			}
		},
		"transfer": func(t *testing.T, leader *testbed.Node) {
			next := leader.Others()[0]
			order(t, next, "leader "+next.Name, "transfer", next.Name)
			if got := leader.Leader(); got != next {
				t.Fatalf("node %s leads", got.Name)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
			others, term := leader.Others(), leader.Status()[leader.Name].Term
			producer, holder, waiter := others[0].Dial(), others[0].Dial(), others[1].Dial()
			producer.Put(0, 0, 600, "held")
			holder.Expect("reserve", "RESERVED 1 4")
			producer.Expect("use mail", "USING mail")
			waiter.Expect("watch mail", "WATCHING 2")
			waiter.Send("reserve\r\n")
			awaitStat(t, producer, "current-waiting", "1")

			depose(t, leader)
			producer.Expect(testbed.PutCommand(0, 0, 600, "after"), "INSERTED 2")
			if line, _ := waiter.Reply(); line != "RESERVED 2 5" {
				t.Fatalf("the waiting worker got %q", line)
			}
			expectStat(t, producer, "stats-job 2", "tube", "mail")
			expectStat(t, producer, "stats", "total-jobs", "2")
			holder.Expect("touch 1", "TOUCHED")
			if now := others[0].Status()[others[0].Name]; now.Term <= term {
				t.Fatalf("there was no election after term %d: %+v", term, now)
			}
		})
	}
}

// A leader that was frozen has heard nothing for a long time, through no fault of
// the others. When it resumes, it must not free the jobs of their clients.
func TestAThawedLeaderGivesNoNodeUp(t *testing.T) {
	t.Parallel()
	// On a busy machine an election may come between, which leaves nothing to test.
	const attempts = 3
	for range attempts {
		if thawLeader(t) {
			return
		}
	}
	t.Fatalf("in %d attempts, no leader kept its term through the freeze", attempts)
}

// thawLeader freezes a follower whose client holds a job, and then the leader. It
// thaws the leader first, and reports whether that went on leading in the same term.
// Only then has it judged the follower's silence, with the power to free the job.
func thawLeader(t *testing.T) (keptTerm bool) {
	t.Helper()
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	silent, voter := leader.Others()[0], leader.Others()[1]
	holder := silent.Dial()
	holder.Put(0, 0, 600, "held")
	holder.Expect("reserve", "RESERVED 1 4")

	// The status waits for the frozen node. Meanwhile the leader reads that node's
	// last messages, which would otherwise look fresh after the thaw.
	silent.Signal(syscall.SIGSTOP)
	before := leader.Status()
	if role := before[silent.Name].Role; role != "unreachable" {
		t.Fatalf("the frozen node answered as a %s", role)
	}
	// The voter cannot elect another leader by itself.
	logged := len(voter.Log())
	leader.Signal(syscall.SIGSTOP)
	time.Sleep(absentAfter)
	testbed.Eventually(t, "the voter to miss the leader", func() bool { return strings.Contains(voter.Log()[logged:], "cut off") })
	leader.Signal(syscall.SIGCONT)

	// Each reply takes a commit, which takes with it whatever the leader proposed before.
	voter.AwaitService()
	client := voter.Dial()
	client.Put(0, 0, 600, "after")
	state := client.Stats("stats-job 1")["state"]

	silent.Signal(syscall.SIGCONT)
	was, is := before[leader.Name], leader.Status()[leader.Name]
	if was.Role != "leader" || is.Role != "leader" || was.Term != is.Term {
		t.Logf("the node was %+v, and is %+v", was, is)
		return false
	}
	if state != "reserved" {
		t.Fatalf("after the thaw, the held job was %s", state)
	}
	holder.Expect("touch 1", "TOUCHED")
	return true
}

func TestSIGTERMFreesJobsAndHandsOverBeforeTheExit(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	worker, other := leader.Dial(), leader.Others()[0]
	worker.Put(0, 0, 600, "held")
	worker.Expect("reserve", "RESERVED 1 4")
	before := len(leader.Log())
	if code := leader.Stop(); code != 0 || !strings.Contains(leader.Log()[before:], "role=follower") {
		t.Fatalf("the leader exited %d, and was to follow another first", code)
	}
	expectStat(t, other.Dial(), "stats-job 1", "state", "ready")
}

func TestALostNodesReservationsAreFreed(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			lost := testbed.StartCluster(t, 3).Nodes[0].Leader()
			if role == "follower" {
				lost = lost.Others()[0]
			}
			doomed, heir := lost.Dial(), lost.Others()[0].Dial()
			doomed.Put(0, 0, 3600, "held")
			doomed.Expect("reserve", "RESERVED 1 4")
			lost.Kill()
			heir.Expect("reserve", "RESERVED 1 4")
			expectStat(t, heir, "stats", "current-connections", "1")
		})
	}
}

func TestACutOffNodeAcknowledgesNothingAndClosesItsClients(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			c := testbed.NewCluster(t, 3).Relayed()
			sites := startWithHTTP(t, c)
			alone := c.Nodes[0].Leader()
			if role == "follower" {
				alone = alone.Others()[0]
			}
			producer, worker, outside := alone.Dial(), alone.Dial(), alone.Others()[0].Dial()
			producer.Put(0, 0, 3600, "held")
			worker.Expect("reserve", "RESERVED 1 4")
			expectReadiness(t, sites[alone], http.StatusOK)

			c.Partition(alone)
			if producer.Answers(testbed.PutCommand(0, 0, 60, "unsure")) || worker.Answers("delete 1") || alone.Serves() {
				t.Fatal("a node answered without a majority")
			}
			expectReadiness(t, sites[alone], http.StatusServiceUnavailable)
			outside.Expect("reserve", "RESERVED 1 4")
			id := outside.Put(0, 0, 60, "meanwhile")

			c.Partition()
			alone.AwaitService()
			expectReadiness(t, sites[alone], http.StatusOK)
			expectBody(t, alone.Dial(), id, "meanwhile")
			outside.Expect("delete 1", "DELETED")
		})
	}
}

func expectReadiness(t *testing.T, site string, want int) {
	t.Helper()
	response, err := http.Get("http://" + site + "/readyz")
	check(t, err)
	check(t, response.Body.Close())
	if response.StatusCode != want {
		t.Fatalf("/readyz answered %s, want %d", response.Status, want)
	}
}

func TestALaggingNodeCatchesUpFromASnapshot(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3, "-s", "4096").Nodes[0].Leader()
	late, client := leader.Others()[0], leader.Dial()
	late.Kill()
	kept := client.Put(0, 0, 60, "kept")
	const jobs, size = 40, 20_000
	for range jobs {
		client.Expect("delete "+client.Put(0, 0, 60, strings.Repeat("x", size)), "DELETED")
	}
	late.Restart()
	late.AwaitLog("catching up from the leader's snapshot")
	late.AwaitService()
	expectBody(t, late.Dial(), kept, "kept")
	expectStat(t, late.Dial(), "stats", "total-jobs", fmt.Sprint(jobs+1))

	leader.Stop()
	used := 0
	for path, data := range files(t, leader.Dir) {
		if filepath.Base(filepath.Dir(path)) != "history" {
			used += len(data)
		}
	}
	if used > jobs*size/4 {
		t.Errorf("the leader keeps %d bytes for one short job", used)
	}
}

func TestAWipedNodeCannotVoteAsItsOldSelf(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	leader := c.Nodes[0].Leader()
	wiped, stale := leader.Others()[0], leader.Others()[1]
	stale.Kill()
	id := leader.Dial().Put(0, 0, 60, "on two nodes")
	leader.Kill()
	wiped.Kill()
	check(t, os.RemoveAll(wiped.Dir))

	// Together they would be a majority that has never heard of the job.
	wiped.Restart()
	stale.Restart()
	wiped.AwaitLog("beanpole cluster add " + wiped.Name + "=" + wiped.Peer)
	if stale.Serves() || wiped.Serves() {
		t.Fatal("a wiped node made up a majority")
	}
	refusedOrder(t, stale, 1, "no leader", "status")

	leader.Restart()
	stale.AwaitService()
	order(t, stale, "added "+wiped.Name, "add", wiped.Name+"="+wiped.Peer)
	awaitVote(t, wiped)
	leader.Kill()
	wiped.AwaitService()
	expectBody(t, wiped.Dial(), id, "on two nodes")
}

func TestExportIsTheWayBackFromALostMajority(t *testing.T) {
	t.Parallel()
	survivor := testbed.StartCluster(t, 3).Nodes[0].Leader()
	client := survivor.Dial()
	client.Put(0, 0, 600, "buried")
	client.Expect("reserve", "RESERVED 1 6")
	client.Expect("bury 1 7", "BURIED")
	client.Put(0, 0, 600, "held")
	client.Expect("reserve", "RESERVED 2 4")
	client.Put(0, 3600, 600, "later")
	client.Expect("delete "+client.Put(0, 0, 600, "gone"), "DELETED")

	next := testbed.NewCluster(t, 3)
	export := []string{"cluster", "export", survivor.Dir, next.Nodes[2].Dir}
	run(t, 10, "in use", export...)
	for _, n := range append(survivor.Others(), survivor) {
		n.Kill()
	}
	run(t, 0, "exported 3 jobs", export...)
	run(t, 1, "is not empty", export...)
	run(t, 1, "is not empty", "cluster", "export", survivor.Dir, survivor.Dir)
	run(t, 1, "no cluster's data", "cluster", "export", t.TempDir(), t.TempDir())
	alone := filepath.Join(t.TempDir(), "new")
	run(t, 0, `"jobs":3`, "cluster", "export", "--json", survivor.Dir, alone)

	for _, client := range []*testbed.Client{testbed.Start(t, "-b", alone).Dial(), next.Start().Nodes[0].Dial()} {
		for id, state := range map[string]string{"1": "buried", "2": "ready", "3": "delayed"} {
			expectStat(t, client, "stats-job "+id, "state", state)
		}
		client.Expect(testbed.PutCommand(0, 0, 60, "new"), "INSERTED 5")
	}
}
