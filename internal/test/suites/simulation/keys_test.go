package simulation_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"

	"beanpole/internal/cli/client"
	"beanpole/internal/cluster"
	"beanpole/internal/config/rules"
	"beanpole/internal/payload/filter"
)

var keySeeds = flag.Uint64("key-seeds", 1, "how many clusters with changing keys to simulate")

// These are the kinds of two entries of a cluster's log.
const (
	entryFile = 7
	entryKeys = 8
)

func hasKind(entries []cluster.Entry, kind byte) bool {
	return slices.ContainsFunc(entries, func(e cluster.Entry) bool { return len(e.Data) > 0 && e.Data[0] == kind })
}

func TestKeysAndFilteredChangesAreLinearizable(t *testing.T) {
	for seed := range *keySeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { simulateWith(t, seed, (*world).runKeys) })
	}
}

// startWith returns once the nodes are at the latest level, and have their rules.
func (w *world) startWith(set rules.Set) {
	w.rules = set
	w.startAll()
	w.sleep(5 * time.Second)
}

func (w *world) runKeys() []porcupine.Operation {
	sets := []rules.Set{loadRules(w.t, "keys.toml"), loadRules(w.t, "keys-changed.toml")}
	w.startWith(sets[0])
	w.regrouped = "two"
	keyEntries := map[uint64]bool{}
	w.beforeApply = func(_ *node, entries []cluster.Entry) {
		if hasKind(entries[:1], entryKeys) {
			keyEntries[entries[0].Index] = true
		}
	}

	clients := w.newCrowd()
	defer clients.cancel()
	for range 2 {
		clients.add((*connection).workOrFlush, recordedTubes...)
		clients.add((*connection).workOrMove, "stirred")
	}
	reloads := clients.keepReloading(sets, 4*time.Second)
	w.causeFaults()
	w.await("enough keys, flushes and reloads", func() bool {
		return len(keyEntries) >= 20 && *reloads >= 5 && w.history.count(flush) >= 5 && w.history.count(flushOfNone) > 0
	})
	clients.stop()

	ops := w.finish()
	c := w.connect(0, "stirred")
	defer c.Close()
	for _, policy := range w.rules.Policies[2:] {
		c.expectGroups(policy.Match, policy.GroupBy[0])
	}
	w.t.Logf("%d entries of keys, %d reloads, %d flushes", len(keyEntries), *reloads, w.history.count(flush))
	return ops
}

func (h *history) count(v verb) (n int) {
	for _, op := range h.ops {
		if s := op.Input.(step); s.verb == v && !s.unsure {
			n++
		}
	}
	return n
}

// workOrFlush is a recorded round, which may delete the client's last job by its body.
func (c *connection) workOrFlush() bool {
	if c.lastPut.id == 0 || c.random.IntN(4) > 0 {
		return c.work()
	}
	j := c.lastPut
	c.lastPut = job{}
	return c.do(flush, j)
}

var errNoMatch = errors.New("no job matches")

func (c *connection) grep(text string) filter.Filter {
	f, err := filter.Parse("grep=" + text)
	if err != nil {
		c.t.Error(err)
	}
	return f
}

func (c *connection) flushOne(j job) error {
	switch n, err := c.Flush(client.Selection{Tube: c.tube, State: "ready", Filter: c.grep(strings.TrimSpace(j.body))}); {
	case err != nil || n == 1:
		return err
	case n == 0:
		return errNoMatch
	default:
		return fmt.Errorf("%d jobs match", n)
	}
}

// workOrMove is an unrecorded round, which may take jobs to a tube with other paths.
func (c *connection) workOrMove() bool {
	if c.random.IntN(5) > 0 {
		return c.workUnrecorded()
	}
	tubes, from := [...]string{"stirred", "failed"}, c.random.IntN(2)
	selection := client.Selection{Tube: tubes[from], State: "ready", Filter: c.grep(fmt.Sprint(`"key":`, c.random.IntN(3)))}
	_, err := c.MoveAll(selection, tubes[1-from])
	return c.answered(err)
}

// expectGroups requires that each job of a tube is in the group that its body names at a path.
func (c *connection) expectGroups(tube, path string) (jobs int) {
	for _, state := range []string{"ready", "delayed", "buried"} {
		found, err := c.Find(client.Selection{Tube: tube, State: state}, 100, "")
		if err != nil && !client.IsNotFound(err) {
			c.t.Fatal(err)
		}
		for _, j := range found {
			if body, err := c.Peek(j.ID); err != nil || !strings.Contains(string(body), strconv.Quote(path)+":"+j.Group) || j.Group == "" {
				c.t.Errorf("job %d of %s is in the group %q, by %s of %.30q (%v)", j.ID, tube, j.Group, path, body, err)
			}
		}
		jobs += len(found)
	}
	return jobs
}

func TestTheNextLeaderReadsTheKeysThatTheLastCouldNotSend(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 0)
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 0)
		defer w.end()
		w.network.loss = 0
		w.startWith(loadRules(t, "keys.toml"))
		leads := slices.IndexFunc(w.nodes(), func(n *node) bool { return n.status().Role == "leader" })
		leader, other := w.nodes()[leads], (leads+1)%len(w.peers)
		c := w.connect(other, "stirred")
		const jobs = 30
		for i := range jobs {
			if _, err := c.Put(fmt.Appendf(nil, `{"key":%d,"other":%d}`, i, 100+i%3), 0, 0, 60); err != nil {
				t.Fatal(err)
			}
		}
		c.Close()

		var keysBefore bool
		w.beforeApply = func(n *node, entries []cluster.Entry) {
			keysBefore = keysBefore || len(w.network.cut) == 0 && hasKind(entries, entryKeys)
			if n == leader && hasKind(entries, entryFile) { // the new paths are committed
				for _, p := range w.peers {
					w.network.cut[[2]string{leader.Address, p.Address}] = true
				}
			}
		}
		w.block(func() { _ = leader.server.SetRules(loadRules(t, "keys-changed.toml")) })
		w.sleep(15 * time.Second)
		if keysBefore || leader.status().Role == "leader" {
			t.Fatal("the leader did not change while keys were outstanding")
		}
		for _, peer := range []int{other, leads} {
			c := w.connect(peer, "stirred")
			if n := c.expectGroups("stirred", "other"); n != jobs {
				t.Errorf("node %d has %d jobs", peer, n)
			}
			if tube, err := c.Tube("stirred"); err != nil || tube.HeldBack != "none" {
				t.Errorf("on node %d the tube is held back by %s (%v)", peer, tube.HeldBack, err)
			}
			c.Close()
			w.network.heal()
			w.sleep(time.Second) // the old leader seems ready until it learns that it was given up
			w.settle()
		}
	})
}
