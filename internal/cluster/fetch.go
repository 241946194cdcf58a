package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// errNotInSnapshot passes by itself: admitting a node has the others take a snapshot.
var errNotInSnapshot = errors.New("the snapshot does not list this node")

// download stores a copy of another node's snapshot, and returns it held.
func (n *Node) download(ctx context.Context, address string, cluster uint64) (*store.Snapshot, error) {
	stream, err := call(ctx, n.config.Transport, address, request{Op: opSnapshot})
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	meta, state, err := store.Decode(stream)
	switch {
	case err != nil:
		return nil, err
	case meta.Cluster != cluster || meta.Index == 0 || meta.Term == 0 || !soundRoster(meta.Roster):
		return nil, errors.New("the snapshot is not one of this cluster")
	case !meta.Roster.Has(n.id):
		return nil, errNotInSnapshot
	}
	return n.store.Write(meta, func(w io.Writer) error {
		_, err := io.Copy(w, state)
		return err
	})
}

// fetch takes up the leader's offer of a snapshot. Raft hears of it only once
// the data is on disk.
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
		case err != nil && l.ctx.Err() == nil:
			l.config.Log.Warn().Err(err).Str("from", address).Msg("cannot fetch a snapshot; trying again")
			sleep(l.ctx, l.config.Timing.Retry)
		}
		l.post(l.ctx, func(l *loop) { l.finishFetch(offer, s) })
		return nil
	})
}

func (l *loop) finishFetch(offer *pb.Message, s *store.Snapshot) {
	if l.fetching = false; s == nil {
		return
	}
	// It may be newer than the one on offer, but the offer vouches for no later term.
	if s.Term <= offer.GetTerm() {
		l.config.Log.Info().Uint64("index", s.Index).Int64("bytes", s.Size).Msg("catching up from the leader's snapshot")
		l.advance()
		offer.Snapshot, l.fetched = s.Raft(), s
		l.step(offer)
		l.advance()
		l.fetched = nil
	}
	l.workers.Go(s.Release) // removing a file may take a while
}

// sleep reports whether the context is still live after a time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
