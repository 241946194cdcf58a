package simulation_test

import (
	"context"
	"time"

	"beanpole/internal/cluster"
	"beanpole/internal/test/crashfs"
)

// Each fault is undone by the time that it returns.
var faults = []struct {
	name  string
	cause func(*world)
}{
	{"crash", func(w *world) { w.crash(w.victim()) }},
	{"power cut everywhere", func(w *world) { w.crash(w.nodes()...) }},
	{"partition", (*world).partition},
	{"one-way cut", (*world).cutOneWay},
	{"heavy loss", (*world).loseMessages},
	{"orderly restart", (*world).restart},
	{"new disk", (*world).wipe},
}

func (w *world) nodes() (all []*node) {
	for _, p := range w.peers {
		all = append(all, w.network.nodes[p.Address])
	}
	return all
}

// victim picks the leader half of the time, and otherwise any node.
func (w *world) victim() *node {
	all := w.nodes()
	victim, leader := all[w.random.IntN(len(all))], w.random.IntN(2) == 0
	for _, n := range all {
		if leader && n.status().Role == "leader" {
			return n
		}
	}
	return victim
}

// linger waits. Half of the time, that is long enough for a silent node to be evicted.
func (w *world) linger() { w.sleep(w.upTo(10 * time.Second)) }

func (w *world) crash(victims ...*node) {
	var dirs []*crashfs.Dir
	for _, n := range victims {
		dirs = append(dirs, n.dir.PowerCut(w.random.Uint64()))
		n.stop()
	}
	w.linger()
	for i, n := range victims {
		w.block(n.running.Wait)
		w.start(n.Peer, dirs[i])
	}
}

func (w *world) partition() {
	minority := map[*node]bool{}
	for range len(w.peers) / 2 {
		minority[w.victim()] = true
	}
	w.sever(func(from, to *node) bool { return minority[from] != minority[to] })
}

func (w *world) cutOneWay() {
	victim, inbound := w.victim(), w.random.IntN(2) == 0
	w.sever(func(from, to *node) bool { return inbound && to == victim || !inbound && from == victim })
}

func (w *world) sever(cut func(from, to *node) bool) {
	all := w.nodes()
	for _, from := range all {
		for _, to := range all {
			w.network.cut[[2]string{from.Address, to.Address}] = cut(from, to)
		}
	}
	w.linger()
	w.network.heal()
}

func (w *world) loseMessages() {
	w.network.loss = 0.4
	w.linger()
	w.network.heal()
}

func (w *world) restart() {
	n := w.victim()
	ctx, cancel := context.WithTimeout(n.alive, 3*time.Second)
	defer cancel()
	w.block(func() { n.server.Leave(ctx) })
	n.member.TransferLeadership(ctx)
	n.stop()
	w.block(n.running.Wait)
	w.start(n.Peer, n.dir.Kill())
}

func (w *world) wipe() {
	old := w.victim()
	old.stop()
	w.block(old.running.Wait)
	w.start(old.Peer, new(crashfs.Dir))
	w.await("the new disk to get a vote", func() bool {
		admin := cluster.Admin{Caller: port{world: w}, Address: w.peers[w.random.IntN(len(w.peers))].Address}
		if admin.Add(w.t.Context(), old.Peer) != nil {
			return false
		}
		status := w.network.nodes[old.Address].status()
		return status.Ready && (status.Role == "follower" || status.Role == "leader")
	})
}
