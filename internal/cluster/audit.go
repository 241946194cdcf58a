package cluster

import (
	"context"
	"maps"
	"sync"
	"time"

	"beanpole/internal/config/access"
	"beanpole/internal/sys/audit"
)

// auditedOrders keeps an order from being audited each time that its Admin repeats it.
// It is audited once the leader has proposed it, since the Admin may not stay to the end.
type auditedOrders struct {
	mu      sync.Mutex
	pending map[request]time.Time // when each was last repeated
}

// isNew reports whether an answer is the first to show that an order was accepted.
func (o *auditedOrders) isNew(r request, answer reply) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.DeleteFunc(o.pending, func(_ request, at time.Time) bool { return time.Since(at) > adminTimeout })
	_, audited := o.pending[r]
	switch {
	case answer.Pending == "":
		delete(o.pending, r)
		return !audited && answer.Refusal == ""
	case audited || answer.Pending == uncommitted.Pending:
		o.pending[r] = time.Now()
		return !audited
	}
	return false
}

func (n *Node) auditOrder(ctx context.Context, r request, answer reply) {
	if !r.Forwarded && n.orders.isNew(r, answer) {
		audit.Line{Command: "cluster-" + r.Op, Node: r.Name, Address: r.Address, Peer: new(access.PeerIn(ctx))}.Write(n.config.Log)
	}
}
