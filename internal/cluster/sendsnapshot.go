package cluster

import (
	"context"
	"errors"
	"io"
)

// sendSnapshot answers a node that needs the snapshot. If the file turns out to be
// damaged, the machine still has the state, so the applier writes another, and the
// node gets that when it asks again.
func (n *Node) sendSnapshot(ctx context.Context, w io.Writer) error {
	s := n.store.Snapshot()
	if s == nil {
		return errors.New("this node has no snapshot yet")
	}
	defer s.Release()
	if !s.Damaged() {
		err := s.Send(w)
		if !s.Damaged() {
			return err
		}
		n.config.Log.Error().Err(err).Msg("cannot read this node's snapshot, which another node needs; writing a new one")
	}
	n.post(ctx, func(l *loop) { l.applier.work.add(batch{}) })
	return errors.New("this node is replacing its snapshot")
}
