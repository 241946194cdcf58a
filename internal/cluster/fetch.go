package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
	"beanpole/wal"
)

// errNotInSnapshot is temporary, since the members take a snapshot when they admit a node.
var errNotInSnapshot = errors.New("the snapshot does not list this node")

// download stores a copy of another node's snapshot, and returns it held.
func (n *Node) download(ctx context.Context, address string, cluster uint64) (*store.Snapshot, error) {
	stream, err := call(ctx, n.config.Transport, address, requestV1{Op: opSnapshot})
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	meta, state, err := store.Decode(stream)
	switch {
	case err != nil:
		return nil, err
	case meta.Cluster != cluster || meta.Index == 0 || meta.Term == 0 || !validRoster(meta.Roster):
		return nil, errors.New("the snapshot is not one of this cluster")
	case !meta.Roster.Has(n.id):
		return nil, errNotInSnapshot
	}
	if err := checkLevel(n.config.Name, n.config.Level, meta.Level); err != nil {
		return nil, err
	}
	return n.store.Write(meta, func(w io.Writer) error {
		_, err := io.Copy(w, state)
		return err
	})
}

// fetch downloads the snapshot that the leader offers. Raft gets the offer only
// once the data is on disk.
func (l *loop) fetch(offer *pb.Message) {
	if status := l.raft.BasicStatus(); offer.GetTerm() < status.GetTerm() ||
		offer.GetSnapshot().GetMetadata().GetIndex() <= status.GetCommit() {
		l.step(offer) // for raft to decline
		return
	}
	from := l.contacts[offer.GetFrom()]
	if l.fetching || from == nil {
		return
	}
	l.fetching = true
	address := from.address
	l.spawn(func() error {
		s, err := l.download(l.ctx, address, l.ClusterID())
		switch {
		case errors.Is(err, store.ErrDisk):
			return fmt.Errorf("cannot store the leader's snapshot: %w", err)
		case errors.Is(err, errUpgrade), errors.Is(err, wal.ErrNewer):
			return fmt.Errorf("cannot use the leader's snapshot: %w", err)
		case err != nil && l.ctx.Err() == nil:
			l.config.Log.Warn().Err(err).Str("from", address).Msg("cannot fetch a snapshot; trying again")
			l.sleep(l.ctx, l.config.Timing.Retry)
		}
		l.post(l.ctx, func(l *loop) { l.finishFetch(offer, s) })
		return nil
	})
}

func (l *loop) finishFetch(offer *pb.Message, s *store.Snapshot) {
	if l.fetching = false; s == nil {
		return
	}
	// The snapshot may be newer than the one that was offered. Raft cannot take it
	// from a later term than that of the message.
	if s.Term <= offer.GetTerm() {
		l.config.Log.Info().Uint64("index", s.Index).Int64("bytes", s.Size).Msg("catching up from the leader's snapshot")
		l.advance()
		offer.Snapshot, l.fetched = s.Raft(), s
		l.step(offer)
		l.advance()
		l.fetched = nil
	}
	l.start(&l.workers, s.Release) // removing a file may take a while
}
