// Package daemon runs a server as a process: sockets, user, data directory
// and signals.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"beanpole/internal/cluster/tcp"
	"beanpole/internal/disk"
	"beanpole/internal/host"
	"beanpole/internal/journal"
	"beanpole/internal/memory"
	"beanpole/internal/options"
	"beanpole/internal/server"
)

// spareFiles is how many descriptors connections must leave for the log and the runtime.
const spareFiles = 24

// Run serves until SIGTERM or SIGINT and the grace after it, or until the log fails.
func Run(o *options.Options, version string, log zerolog.Logger) error {
	ctx, shutdown := watchForShutdown(o.ShutdownGrace, log)
	defer shutdown.close()
	drain := make(chan os.Signal, 1)
	for _, s := range host.DrainSignals {
		signal.Notify(drain, s)
	}
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE) // a closed standard error must not stop the queue

	var sockets sockets
	defer sockets.close()
	if err := sockets.open(ctx, o); err != nil {
		return err
	}
	if o.User != "" {
		if err := host.Become(o.User); err != nil {
			return fmt.Errorf("cannot become the user %q: %w", o.User, err)
		}
	}

	// As the new user, so that a file that starts the server can also be reloaded.
	rules, err := loadRules(o)
	if err != nil {
		return err
	}
	config := server.Config{
		Rules:          rules,
		Listeners:      sockets.queue,
		MaxJobSize:     o.MaxJobSize,
		MaxConnections: maxConnections(o, log),
		MaxMemory:      o.MaxMemory,
		Journal:        journal.Config{SegmentSize: o.SegmentSize, SyncInterval: o.SyncInterval},
		Version:        version,
		Log:            log,
		Memory:         memory.Start(ctx, o.MaxMemory).Observe,
	}
	applyTiming(&config)
	site := sockets.site
	if site != nil {
		defer site.start(log)()
	}
	var node *member
	if o.Dir != "" {
		lock, err := claim(disk.Dir(o.Dir))
		if err != nil {
			return err
		}
		defer func() { _ = lock.Close() }()
		if sockets.peers != nil {
			node, err = openMember(ctx, o, sockets.peers, version, log)
			config.Cluster, config.NodeMemory = node, node
		} else {
			config.Journal.Dir, err = logDir(o), prepare(ctx, o, log)
		}
		if errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
	}
	srv, err := server.New(ctx, config)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return explain(o.Dir, err)
	}

	shutdown.attach(srv)
	if site != nil {
		site.Attach(ctx, srv)
	}
	serving := log.Info().Stringer("address", &sockets).Str("durability", o.Durability())
	if node != nil {
		serving.Str("node", o.Cluster.Node)
	} else {
		serving.Int("recovered", srv.Recovered())
	}
	serving.Str("version", version).Msg("serving")
	if _, err := systemd.SdNotify(false, systemd.SdNotifyReady); err != nil {
		log.Warn().Err(err).Msg("cannot tell systemd that the server is ready")
	}
	go func() {
		for range drain {
			srv.Drain(true)
		}
	}()
	var reloadables []reloadable
	if o.Config != "" {
		reloadables = append(reloadables, reloadableRules(o, srv))
	}
	if sockets.certs != nil {
		reloadables = append(reloadables, reloadable{"certificate", sockets.certs.Reload})
	}
	if node != nil && sockets.peers.Certs != nil {
		reloadables = append(reloadables, reloadable{"certificate for nodes", sockets.peers.Certs.Reload})
	}
	go reloadOn(ctx, hangup, reloadables, log)
	if node != nil {
		return node.serve(ctx, srv)
	}
	return srv.Serve(ctx)
}

// maxConnections keeps within the descriptors that the process may have.
func maxConnections(o *options.Options, log zerolog.Logger) int {
	room := host.MaxFiles() - spareFiles
	if o.HTTP.Address != "" {
		room -= httpConnections
	}
	if o.Cluster.Node != "" {
		room -= tcp.MaxFiles
	}
	if room = max(1, room); o.MaxConnections > room {
		log.Warn().Int("limit", room).Msg("--max-connections is lowered to what the limit on open files allows")
	}
	return min(room, cmp.Or(o.MaxConnections, room))
}
