// Package daemon runs a server as a process: sockets, user, data directory,
// signals and upgrades.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"beanpole/internal/cluster/tcp"
	"beanpole/internal/config/options"
	"beanpole/internal/daemon/handover"
	"beanpole/internal/server"
	"beanpole/internal/server/memory"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/audit"
	"beanpole/internal/sys/host"
	"beanpole/protocol"
)

// spareFiles is how many descriptors connections must leave for the log, the history,
// the runtime and an upgrade.
const spareFiles = 32

// A process is all that Run has set up.
type process struct {
	options *options.Options
	version string
	log     zerolog.Logger

	program   string             // the path at which an upgrade looks
	received  *handover.Received // nil unless this program has come by an upgrade in place
	inherited inheritance
	signals   *signals
	password  string // for HTTP
	sockets   sockets
	lock      *os.File // nil without a data directory
	node      *member  // nil outside a cluster
	server    *server.Server
	serving   atomic.Pointer[server.Server] // the same, for the goroutines that begin before it
	reloader  *reloader
	upgrader  *upgrader
}

// Run serves until SIGTERM or SIGINT and the grace after it, or until the log fails.
func Run(o *options.Options, version string, log zerolog.Logger) error {
	ctx, shutdown := watchForShutdown(o, handover.Underway(), log)
	defer shutdown.close()
	p := &process{options: o, version: version, log: log, program: handover.OwnPath(), signals: catchSignals()}
	defer p.close()
	if err := p.start(ctx); errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	p.serving.Store(p.server)
	shutdown.attach(p.server)
	p.reloader, p.upgrader = p.newReloader(), p.newUpgrader()
	p.announce(ctx)
	p.followSignals(ctx)
	if p.node != nil {
		return p.node.serve(ctx, p.server)
	}
	return p.server.Serve(ctx)
}

func (p *process) start(ctx context.Context) (err error) {
	o := p.options
	if p.received, err = handover.Receive(); err != nil {
		return err
	}
	if p.received != nil {
		defer p.received.Close()
		p.inherit()
	}
	if err := p.openSecrets(); err != nil {
		return err
	}
	if err := p.sockets.open(ctx, o, p.password); err != nil {
		return err
	}
	if o.User != "" && p.received == nil {
		if err := host.Become(o.User); err != nil {
			return fmt.Errorf("cannot become the user %q: %w", o.User, err)
		}
	}

	// As the new user, so that a file that starts the server can also be reloaded.
	rules, rulesErr := loadRules(o)
	if err := p.tolerate(rulesErr, "the config file"); err != nil {
		return err
	}
	if err := p.openTokens(); err != nil {
		return err
	}
	config := server.Config{
		Rules:          rules,
		Listeners:      p.sockets.queue,
		PrivateOnly:    p.sockets.privateOnly(o),
		Proxies:        o.Proxies,
		MaxJobSize:     o.MaxJobSize,
		MaxConnections: maxConnections(o, p.log),
		MaxMemory:      o.MaxMemory,
		HistoryMemory:  o.HistoryMemory,
		Journal:        journal.Config{SegmentSize: o.SegmentSize, SyncInterval: o.SyncInterval, SyncPuts: o.SyncPuts, BodyCache: o.BodyCache},
		Version:        p.version,
		Log:            p.log,
		Controller:     p,
		Memory:         memory.Start(ctx, o.MaxMemory).Observe,
	}
	applyTiming(&config)
	if o.Dir != "" {
		config.DiskFree = disk.Dir(o.Dir).Free
	}
	if o.Dir != "" && o.SyncPuts && p.sockets.peers == nil {
		keepAProcessorIdle()
	}
	if p.received != nil {
		return p.takeOver(ctx, config, rulesErr != nil)
	}
	if p.sockets.site != nil {
		p.sockets.site.start(p.log) // probes are answered during a long replay
	}
	if o.Dir != "" {
		if err := p.openData(ctx, &config); err != nil {
			return err
		}
	}
	if p.server, err = server.New(ctx, config); err != nil {
		return explain(o.Dir, err)
	}
	return nil
}

// openData locks the data directory, and tells the server's config where the jobs are.
func (p *process) openData(ctx context.Context, config *server.Config) (err error) {
	o, dir := p.options, disk.Dir(p.options.Dir)
	if p.lock, err = claim(dir); err != nil {
		return o.ExplainDir(err)
	}
	if p.sockets.peers == nil {
		if err := prepare(ctx, o, p.log); err != nil {
			return err
		}
		config.Journal.Dir, config.History = p.beforeHistory(logDir(o)), p.historyBeside(ctx, o.Dir)
		return nil
	}
	if p.node, err = p.openMember(ctx); err != nil {
		return err
	}
	config.Cluster, config.NodeMemory, config.History = p.node, p.node, p.historyBeside(ctx, string(datadir.ClusterDir(o.Dir)))
	return nil
}

// announce tells the HTTP side, the log and systemd that the server is ready.
func (p *process) announce(ctx context.Context) {
	p.keepCharts()
	if site := p.sockets.site; site != nil {
		if p.node != nil {
			site.ShowCluster(p.node.Contacts)
		}
		if site.Attach(ctx, p.server); p.received != nil {
			site.start(p.log) // only now, so that no probe finds the server starting
		}
	}
	durability := p.options.Durability()
	if p.options.Dir != "" && p.lock == nil {
		durability = "memory only"
	}
	serving := p.log.Info().Stringer("address", &p.sockets).Str("durability", durability)
	if p.lock != nil {
		serving.Str("dir", p.options.Dir)
	}
	if serving.Int64("max_memory", p.options.MaxMemory); p.node != nil {
		serving.Str("node", p.options.Cluster.Node)
	} else {
		serving.Int("recovered", p.server.Recovered())
	}
	if serving.Str("version", p.version); p.received != nil {
		serving.Msg("upgraded in place")
		return
	}
	serving.Msg("serving")
	if _, err := systemd.SdNotify(false, systemd.SdNotifyReady); err != nil {
		p.log.Warn().Err(err).Msg("cannot tell systemd that the server is ready")
	}
}

func (p *process) followSignals(ctx context.Context) {
	go func() {
		for range p.signals.drain {
			p.server.Drain(true)
			audit.Line{Command: protocol.Drain.String(), On: new(true), Signal: "SIGUSR1"}.Write(p.log)
		}
	}()
	go p.reloader.run(ctx, p.signals.reload)
	go p.upgrader.run(ctx)
}

func (p *process) close() {
	if p.lock != nil {
		_ = p.lock.Close()
	}
	if p.sockets.site != nil {
		p.sockets.site.stop()
	}
	p.sockets.close()
}

// maxConnections keeps within the descriptors that the process may have.
func maxConnections(o *options.Options, log zerolog.Logger) int {
	room := host.MaxFiles() - spareFiles
	if o.HTTP.Address != "" {
		room -= httpConnections
	}
	if o.BodyCache > 0 {
		room -= bodies.MaxReads
	}
	if o.Cluster.Node != "" {
		room -= tcp.MaxFiles
	}
	if room = max(1, room); o.MaxConnections > room {
		log.Warn().Int("limit", room).Msg("--max-connections is lowered to what the limit on open files allows")
	}
	return min(room, cmp.Or(o.MaxConnections, room))
}
