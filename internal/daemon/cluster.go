package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/tcp"
	"beanpole/internal/config/options"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
)

const (
	// leaveTimeout bounds each of the two steps of leaving, which need a majority.
	leaveTimeout = 2 * time.Second
	// The entries since the last snapshot are in memory, whatever -s says.
	maxSnapshotFloor = 256 << 20
)

// A peerPort is where the other nodes reach this one.
type peerPort struct {
	tcp.Security
	listener net.Listener
}

// openPeerPort does what may need privileges. It returns nil outside a cluster.
func openPeerPort(ctx context.Context, o *options.Cluster) (*peerPort, error) {
	if o.Node == "" {
		return nil, nil
	}
	security, err := o.Security()
	if err != nil {
		return nil, err
	}
	listener, err := security.Listen(ctx, o.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the other nodes: %w", err)
	}
	return &peerPort{security, listener}, nil
}

// A member is the process's part in a cluster.
type member struct {
	*cluster.Node
	transport *tcp.Transport
	listener  net.Listener
}

// QueuedBytes completes a server.NodeMemory.
func (m *member) QueuedBytes() int64 { return m.transport.QueuedBytes() }

// openMember reads a locked data directory.
func (p *process) openMember(ctx context.Context) (*member, error) {
	o, port, log := p.options, p.sockets.peers, p.log
	m := &member{transport: tcp.New(tcp.Config{Security: port.Security, Log: log}), listener: port.listener}
	dir := datadir.ClusterDir(o.Dir)
	config := cluster.Config{
		Name: o.Cluster.Node, Peers: o.Cluster.Peers, Dir: p.beforeHistory(disk.Filled{Dir: dir}), Capacity: dir.Capacity, Transport: m.transport, Log: log,
		Version: p.version, Level: int(engine.LatestLevel),
		AdminFlags: o.Cluster.Hint(), SnapshotFloor: min(4*o.SegmentSize, maxSnapshotFloor),
		MemoryLimit: o.MaxMemory, DiskFree: dir.Free,
		Formed: func() error {
			p.dropHistory(context.WithoutCancel(ctx), o.Dir) // a single server's, which nothing would remove in time
			return retireLog(o.Dir, m.ClusterID(), log)
		},
	}
	joined, err := datadir.IsMember(o.Dir)
	if err != nil {
		return nil, explainMember(err)
	}
	if !joined {
		p.dropHistory(ctx, string(dir))
		if config.Seed, err = findSeed(ctx, o, log); err != nil {
			return nil, explain(o.Dir, err)
		}
	}
	if err := dir.Make(); err != nil {
		return nil, err
	}
	if m.Node, err = cluster.Open(config); err != nil {
		return nil, explainMember(fmt.Errorf("%s: %w", dir, err))
	}
	return m, nil
}

func explainMember(err error) error {
	var advice string
	if journal.Damaged(err) {
		advice = "; nothing was changed; if a majority is up, start this node on an empty directory, and add it again"
	}
	return fmt.Errorf("cannot open the cluster's data in %w%s", err, advice)
}

// findSeed returns nil unless the directory has a single server's jobs to start from.
func findSeed(ctx context.Context, o *options.Options, log zerolog.Logger) (func(context.Context, io.Writer, *bodyfiles.Set) error, error) {
	if err := datadir.Prepare(ctx, o.Dir, o.SegmentSize, log); err != nil {
		return nil, err
	}
	if used, err := datadir.HasHistory(o.Dir); err != nil || !used {
		return nil, err
	}
	return func(ctx context.Context, w io.Writer, files *bodyfiles.Set) error {
		from := journal.Config{Dir: disk.Dir(o.Dir), SegmentSize: o.SegmentSize, SyncInterval: journal.SyncNever, Log: log}
		if err := server.Seed(ctx, from, w, files); err != nil {
			return explain(o.Dir, err)
		}
		return nil
	}, nil
}

func retireLog(dir string, clusterID uint64, log zerolog.Logger) error {
	kept, binlogs, err := datadir.Retire(dir, clusterID)
	if kept != "" {
		log.Info().Str("folder", kept).Msg("set the single server's log aside")
	}
	if binlogs > 0 {
		log.Warn().Msg("beanstalkd has run in this directory; any jobs in its binlog files are not in the cluster")
	}
	return err
}

// serve runs the server and the node until the context ends or either fails.
// Each outlasts the context, since leaving in good order takes both.
func (m *member) serve(ctx context.Context, srv *server.Server) error {
	lasting := context.WithoutCancel(ctx)
	serving, stopServer := context.WithCancel(lasting)
	defer stopServer()
	running, stopNode := context.WithCancel(serving)
	defer stopNode()

	m.transport.Start(m.Node, m.listener)
	defer m.transport.Close()
	served := make(chan error)
	go func() {
		err := srv.Serve(serving)
		stopNode()
		served <- err
	}()
	defer context.AfterFunc(ctx, func() {
		for _, step := range []func(context.Context){srv.Leave, m.TransferLeadership} {
			limited, cancel := context.WithTimeout(running, leaveTimeout)
			step(limited)
			cancel()
		}
		stopNode()
	})()

	err := m.Run(running, srv.Machine())
	stopServer()
	return errors.Join(err, <-served)
}
