package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	"beanpole/internal/cluster/store"
	"beanpole/wal"
)

// errNotInSnapshot is temporary, since the members take a snapshot when they admit a node.
var errNotInSnapshot = errors.New("the snapshot does not list this node")

// A downloader gets snapshots from other nodes.
type downloader struct {
	self       uint64
	config     *Config
	store      *store.Store
	keeper     BodyKeeper // may be nil
	goroutines *goroutines

	running bool
}

func (n *Node) downloader() *downloader {
	return &downloader{self: n.id, config: &n.config, store: n.store, keeper: n.bodyKeeper(), goroutines: n.goroutines}
}

// download stores a copy of another node's snapshot and the bodies that it refers to, and returns it held.
func (d *downloader) download(ctx context.Context, address string, cluster uint64) (*store.Snapshot, error) {
	s, err := d.copySnapshot(ctx, address, cluster)
	if err != nil || s.Level < store.BodyFilesLevel || d.keeper == nil {
		return s, err
	}
	if err := d.transferBodies(ctx, address, s); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (d *downloader) copySnapshot(ctx context.Context, address string, cluster uint64) (*store.Snapshot, error) {
	stream, err := call(ctx, d.config.Transport, address, request{Op: opSnapshot})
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
	case !meta.Roster.Has(d.self):
		return nil, errNotInSnapshot
	}
	if err := checkLevel(d.config.Name, d.config.Level, meta.Level); err != nil {
		return nil, err
	}
	return d.store.Write(meta, func(w io.Writer) error {
		_, err := io.Copy(w, state)
		return err
	})
}

// start downloads a snapshot on another goroutine, unless it is at that already. That
// goroutine calls done, with nil after a failure that may pass, and finish must follow.
func (d *downloader) start(ctx context.Context, address string, cluster uint64, done func(*store.Snapshot)) {
	if d.running {
		return
	}
	d.running = true
	d.goroutines.spawn(func() error {
		s, err := d.download(ctx, address, cluster)
		switch {
		case errors.Is(err, store.ErrDisk):
			return fmt.Errorf("cannot store the leader's snapshot: %w", err)
		case errors.Is(err, errUpgrade), errors.Is(err, wal.ErrNewer):
			return fmt.Errorf("cannot use the leader's snapshot: %w", err)
		case err != nil && ctx.Err() == nil:
			d.config.Log.Warn().Err(err).Str("from", address).Msg("cannot fetch a snapshot; trying again")
			d.goroutines.sleep(ctx, d.config.Timing.Retry)
		}
		done(s)
		return nil
	})
}

// finish lets go of what start has brought.
func (d *downloader) finish(s *store.Snapshot) {
	if d.running = false; s != nil {
		d.goroutines.start(&d.goroutines.workers, s.Release) // removing a file may take a while
	}
}
