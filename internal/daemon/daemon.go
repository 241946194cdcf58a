// Package daemon runs a server as a process: sockets, user, data directory
// and signals.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"beanpole/internal/disk"
	"beanpole/internal/host"
	"beanpole/internal/journal"
	"beanpole/internal/listen"
	"beanpole/internal/memory"
	"beanpole/internal/options"
	"beanpole/internal/server"
)

// spareFiles is how many descriptors connections must leave for the log and the runtime.
const spareFiles = 24

// Run serves until SIGTERM or SIGINT, or until the log fails.
func Run(o *options.Options, version string, log zerolog.Logger) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	drain := make(chan os.Signal, 1)
	for _, s := range host.DrainSignals {
		signal.Notify(drain, s)
	}
	signal.Ignore(syscall.SIGPIPE) // a closed standard error must not stop the queue

	listeners, err := listen.Open(ctx, o.Listen, o.Port)
	if err != nil {
		return err
	}
	for _, l := range listeners {
		defer func() { _ = l.Close() }() // so that a failed start leaves no socket file
	}
	if o.User != "" {
		if err := host.Become(o.User); err != nil {
			return fmt.Errorf("cannot become the user %q: %w", o.User, err)
		}
	}

	config := server.Config{
		Listeners:      listeners,
		MaxJobSize:     o.MaxJobSize,
		MaxConnections: max(1, host.MaxFiles()-spareFiles),
		Journal:        journal.Config{SegmentSize: o.SegmentSize, SyncInterval: o.SyncInterval},
		Version:        version,
		Log:            log,
		Memory:         memory.Start(ctx).Observe,
	}
	if o.Dir != "" {
		lock, err := claim(ctx, o, log)
		if errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
		defer func() { _ = lock.Close() }()
		config.Journal.Dir = disk.Dir(o.Dir)
	}
	srv, err := server.New(ctx, config)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return explain(o.Dir, err)
	}

	log.Info().Str("address", addresses(listeners)).Str("durability", o.Durability()).
		Int("recovered", srv.Recovered()).Str("version", version).Msg("serving")
	if _, err := systemd.SdNotify(false, systemd.SdNotifyReady); err != nil {
		log.Warn().Err(err).Msg("cannot tell systemd that the server is ready")
	}
	go func() {
		for range drain {
			srv.Drain(true)
		}
	}()
	return srv.Serve(ctx)
}

func addresses(listeners []net.Listener) string {
	var all []string
	for _, l := range listeners {
		all = append(all, listen.Address(l))
	}
	return strings.Join(all, " ")
}
