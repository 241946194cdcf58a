package cluster

import (
	"context"
	"io"
	"sync"

	"beanpole/internal/cluster/bodyfiles"
)

// A BodyKeeper is a Machine whose snapshots only refer to its bodies, which it keeps in the
// node's files. Before a snapshot's write returns, each body that it refers to must be
// durable there, or be gone.
type BodyKeeper interface {
	// KeepBodies comes before any call of the Machine.
	KeepBodies(Bodies)
	// Referred returns the bodies that a snapshot's state refers to, in order of id. Any
	// goroutine may call it.
	Referred(state io.Reader) ([]bodyfiles.Ref, error)
	// ReadBodies returns what this node has for each id, and asks no other. Any goroutine may call it.
	ReadBodies(ids []uint64) ([]Body, error)

	// Tidy does a part of the files' upkeep while the Machine goes on, and reports whether more
	// can be done at once. The entries up to the index have been applied. The files may waste
	// the spare bytes beyond what Size allows for.
	Tidy(index uint64, spare int64) (more bool, err error)
}

// Bodies is what a node lends its BodyKeeper.
type Bodies struct {
	Files *bodyfiles.Set
	// Fetch asks the other members, and returns a Body for each ref. It is nil without any.
	Fetch func(refs []bodyfiles.Ref) []Body
	// Go starts a goroutine that may call Fetch.
	Go func(run func())
}

// A Body is a node's answer for one id.
type Body struct {
	State BodyState
	Bytes []byte
}

// A BodyState says whether a node has a body, or why not.
type BodyState uint8

// The states of a body.
const (
	BodyUnavailable BodyState = iota // it may be there later
	BodyFound
	BodyGone    // a committed entry has deleted its job
	BodyDamaged // its job is there, but no intact copy
)

// bodyKeeper returns nil before Run, and for a machine that is none. Any goroutine may call it.
func (n *Node) bodyKeeper() BodyKeeper {
	if keeper := n.keeper.Load(); keeper != nil {
		return *keeper
	}
	return nil
}

func (n *Node) lendBodies(ctx context.Context) {
	keeper, ok := n.machine.(BodyKeeper)
	if !ok {
		return
	}
	keeper.KeepBodies(Bodies{
		Files: n.store.Bodies,
		Fetch: func(refs []bodyfiles.Ref) []Body { return n.fetchBodies(ctx, refs) },
		// The machine may outlast Run, and a read changes nothing, so none is waited for.
		Go: func(run func()) { n.goroutines.start(new(sync.WaitGroup), run) },
	})
	n.keeper.Store(&keeper)
}
