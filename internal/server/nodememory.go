package server

import "beanpole/internal/server/memory"

// NodeMemory is the memory that a node holds outside the server's loop. Its methods
// are called on the loop, and must not block.
type NodeMemory interface {
	// LogMemory returns the bytes of the cluster's log that are in memory.
	LogMemory() int64
	// LimitLog says how many of those there should be at most.
	LimitLog(bytes int64)
	// QueuedBytes returns the bytes of the messages that wait for other nodes.
	QueuedBytes() int64
}

// copiesInTransit is how many times its size an input takes until it is applied: in
// the outbox, as an entry, as a record for the disk, and as a message.
const copiesInTransit = 4

// logShare is the part of the limit that a node sets aside for its log. Jobs never
// get it, so that how many fit does not depend on when the last snapshot was taken.
func (b *budget) logShare() int64 { return b.server.config.MaxMemory / logParts }

const logParts = 4

// chargeNode adds a node's memory to the account. Beyond its share, the log is like
// a cache: it uses what jobs leave free, to take fewer snapshots.
func (b *budget) chargeNode(node NodeMemory) {
	share := b.logShare()
	b.Charge(memory.Jobs, func() int64 { return share + node.QueuedBytes() })
	b.Charge(memory.Caches, func() int64 { return max(0, node.LogMemory()-share) })
}

// shown returns the memory that is reported as used. A node's share for its log counts only as
// far as the log or the jobs have grown, so that the figure goes from nothing to the limit.
func (b *budget) shown() int64 {
	node, share := b.server.config.NodeMemory, b.logShare()
	if node == nil {
		return b.Held()
	}
	rest := b.Held() - share
	return rest + min(share, max(node.LogMemory(), rest/(logParts-1)))
}

// settle ends a pass, by telling the log and the collector where the account stands.
func (b *budget) settle() {
	config := &b.server.config
	var log int64
	if node := config.NodeMemory; node != nil {
		log = max(b.logShare(), node.LogMemory())
		if b.Limited() {
			// The log gets only half of what is free, since its entries may become jobs.
			node.LimitLog(b.logShare() + max(0, b.Room(memory.NewJob))/2)
		}
	}
	if config.Memory != nil {
		config.Memory(memory.Usage{Total: b.Total(), Log: log})
	}
}
