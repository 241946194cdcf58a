//go:build unix

package cluster_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"beanpole/internal/test/testbed"
)

const exitRemoved = 6

func TestSystemdLeavesARemovedNodeDown(t *testing.T) {
	unit, err := os.ReadFile("../../../../packaging/beanpole.service")
	check(t, err)
	if !regexp.MustCompile(fmt.Sprintf(`(?m)^RestartPreventExitStatus=.*\b%d\b`, exitRemoved)).Match(unit) {
		t.Error("the service would restart a removed node for ever")
	}
}

func TestNodesComeAndGoUnderAClient(t *testing.T) {
	t.Parallel()
	c := testbed.StartCluster(t, 3)
	leader := c.Nodes[0].Leader()
	stays, dead := leader.Others()[0], leader.Others()[1]
	client := stays.Dial()
	id := client.Put(0, 0, 600, "before")
	client.Expect("reserve", "RESERVED 1 6")

	d := c.NewNode()
	refusedOrder(t, stays, 1, "must be running", "add", "d="+d.Peer)
	d.Start()
	d.AwaitLog("beanpole cluster add d=" + d.Peer)
	if d.Serves() {
		t.Fatal("a node serves before it is added")
	}
	refusedOrder(t, stays, 1, `is called "d"`, "add", "e="+d.Peer)
	for range 2 {
		order(t, stays, `{"added":"d"}`, "add", "--json", "d="+d.Peer)
	}
	awaitVote(t, d)
	d.AwaitService()
	expectBody(t, d.Dial(), id, "before")

	// One is removed while it is down, and then the leader through itself.
	dead.Kill()
	order(t, d, "removed "+dead.Name, "remove", dead.Name)
	order(t, leader, "removed "+leader.Name, "remove", leader.Name)
	if code := leader.Wait(); code != exitRemoved {
		t.Errorf("a running node that was removed exited %d", code)
	}
	for _, n := range []*testbed.Node{leader, dead} {
		refusedStart(t, exitRemoved, "was removed from the cluster", n.Args()...)
	}
	client.Expect("delete 1", "DELETED")
	if status := stays.Status(); len(status) != 2 {
		t.Fatalf("the members are %v", status)
	}
}

func TestANodeMovesToAnotherAddress(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	moved, other := leader.Others()[0], leader.Others()[1]
	address := "127.0.0.1:" + testbed.FreePort(t)
	moved.Restart("--peer-listen", address)
	order(t, leader, "added "+moved.Name, "add", moved.Name+"="+address)
	other.Kill()
	moved.AwaitService()
}

func TestOrdersThatWouldDoHarmAreRefused(t *testing.T) {
	t.Parallel()
	leader := testbed.StartCluster(t, 3).Nodes[0].Leader()
	down, up := leader.Others()[0], leader.Others()[1]
	stranger := testbed.StartCluster(t, 1).Nodes[0]
	refusedOrder(t, up, 1, "different clusters", "add", "a="+stranger.Peer)
	refusedOrder(t, stranger, 1, "the last that has a vote", "remove", "a")
	refusedOrder(t, up, 1, `no node "z"`, "remove", "z")
	refusedOrder(t, up, 1, `no node "z"`, "transfer", "z")
	refusedOrder(t, up, 5, "want NAME=HOST:PORT", "add", "z")
	run(t, 5, "give --peer", "cluster", "status")
	run(t, 2, "does not speak as a node does", "cluster", "status", "--peer", up.Addr)

	down.Kill()
	refusedOrder(t, down, 2, "cannot reach the node", "status")
	refusedOrder(t, up, 1, "is not answering", "transfer", down.Name)
	refusedOrder(t, leader, 1, "no majority", "remove", up.Name)

	table, _, code := up.Admin("status")
	for _, row := range []string{
		`^NODE +ADDRESS +ROLE +TERM +LAST +APPLIED +LAG +VERSION +LEVEL +NOTE$`,
		`^[abc] +\S+ +leader( +\d+){4} +\S+ +\d+ +-$`,
		`^The cluster is at feature level \d+\.$`,
		`^` + down.Name + ` +` + down.Peer + ` +unreachable .*refused$`,
	} {
		if code != 0 || !regexp.MustCompile("(?m)"+row).MatchString(table) {
			t.Errorf("status exited %d, with no row %s in:\n%s", code, row, table)
		}
	}
}
