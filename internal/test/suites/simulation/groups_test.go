package simulation_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/config/rules"
	"beanpole/internal/server"
)

var groupSeeds = flag.Uint64("group-seeds", 1, "how many clusters with groups to simulate")

func TestGroupsKeepTheirOrderThroughFaultsAndReloads(t *testing.T) {
	for seed := range *groupSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed)
				defer w.end()
				w.runGroups(loadRules(t, "groups.toml"), loadRules(t, "regrouped.toml"))
			})
		})
	}
}

func (w *world) runGroups(sets ...rules.Set) {
	w.rules = sets[0]
	w.startAll()

	orders := orders{unfinished: map[string][]uint64{}, deleting: map[uint64]bool{}}
	clients := w.newCrowd()
	defer clients.cancel()
	for range 2 {
		clients.add((*connection).workUnrecorded, "stirred")
		clients.add(orders.work, "ordered")
	}
	clients.add(orders.put, "ordered")
	reloads := clients.keepReloading(sets, 8*time.Second)
	w.causeFaults()
	w.await("enough reservations and reloads", func() bool { return orders.reserved >= 50 && *reloads >= 3 })
	clients.stop()

	w.network.loss = 0
	w.sleep(10 * time.Second)
	c := w.connect(0, "ordered")
	if c == nil {
		w.t.Fatal("a node of a healthy cluster takes no clients")
	}
	defer c.Close()
	w.await("the ordered jobs to be finished", func() bool { return orders.work(c) && orders.left() == 0 })

	var overview *server.Overview
	var err error
	w.block(func() { overview, err = w.nodes()[0].server.Overview(w.t.Context()) })
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Logf("%d reservations, %d expired, %d reloads, term %d, %d hashes compared",
		orders.reserved, overview.Stats.Expired, *reloads, overview.Node.Term, w.copies.compared)
	if overview.Stats.Expired == 0 || overview.Node.Term < 3 || w.copies.compared < 100 {
		w.t.Error("too little happened to tell anything")
	}
}

// reload gives new rules to the nodes that are up, and to those that start later.
func (w *world) reload(set rules.Set) {
	w.rules = set
	for _, n := range w.nodes() {
		if n != nil {
			w.block(func() { _ = n.server.SetRules(set) }) // a node refuses while it is stopping or catching up
		}
	}
}

// orders checks that no job of the tube "ordered" overtakes another of its group.
type orders struct {
	// unfinished has, by body, the jobs whose puts were answered, and that no worker has
	// begun to delete. All jobs of a group have the same body.
	unfinished map[string][]uint64
	deleting   map[uint64]bool
	reserved   int
}

func (o *orders) left() (n int) {
	for _, ids := range o.unfinished {
		n += len(ids)
	}
	return n
}

func (o *orders) put(c *connection) bool {
	c.sleep(c.upTo(400 * time.Millisecond))
	body := fmt.Sprintf(`{"key":%d}`, c.random.IntN(3))
	id, err := c.Put([]byte(body), c.random.Uint32N(3), 0, 60)
	if err == nil && !o.deleting[id] {
		o.unfinished[body] = append(o.unfinished[body], id)
	}
	return c.answered(err)
}

func (o *orders) work(c *connection) bool {
	id, body, err := c.Standard.Reserve(time.Second)
	if err != nil {
		return errors.Is(err, beanstalk.ErrTimeout)
	}
	o.reserved++
	if ids := o.unfinished[string(body)]; len(ids) > 0 && slices.Min(ids) < id {
		c.t.Errorf("job %d of the group %s has overtaken job %d", id, body, slices.Min(ids))
	}
	if c.sleep(c.upTo(100 * time.Millisecond)); c.random.IntN(5) == 0 {
		return c.answered(c.Standard.Release(id, 9, time.Duration(c.random.IntN(2))*time.Second))
	}
	o.deleting[id] = true
	o.unfinished[string(body)] = slices.DeleteFunc(o.unfinished[string(body)], func(other uint64) bool { return other == id })
	return c.answered(c.Standard.Delete(id))
}
