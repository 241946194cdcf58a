package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/options"
	"beanpole/internal/daemon/handover"
	"beanpole/internal/server"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/audit"
	"beanpole/internal/sys/certs"
	"beanpole/internal/sys/host"
	"beanpole/internal/sys/logging"
	"beanpole/internal/web/tokens"
	"beanpole/protocol"
)

// lastReplies is how long an upgrade waits for HTTP requests to end, and for
// replies over TLS to leave if there is no grace.
const lastReplies = 250 * time.Millisecond

// lastLines is how long an upgrade waits for the log of messages to be read.
const lastLines = 250 * time.Millisecond

// An upgrader replaces the program of a running server. docs/upgrading.md has the steps.
type upgrader struct {
	server   *server.Server
	sockets  *sockets
	signals  *signals
	manifest func() handover.Manifest
	program  string
	grace    time.Duration
	log      zerolog.Logger

	begun chan struct{} // has room for the one upgrade that can be under way
	mu    sync.Mutex
	last  server.Upgraded
}

func (p *process) newUpgrader() *upgrader {
	u := &upgrader{
		server: p.server, sockets: &p.sockets, signals: p.signals, manifest: p.manifest,
		program: p.program, grace: p.options.ShutdownGrace, log: p.log,
		begun: make(chan struct{}, 1), last: server.Upgraded{State: protocol.UpgradeNone},
	}
	if p.received != nil {
		u.last = server.Upgraded{State: protocol.UpgradeDone, Errors: p.inherited.errors}
	}
	return u
}

// run tries each upgrade that is asked for, until the context ends.
func (u *upgrader) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-u.signals.upgrade:
			u.begin(audit.Line{Signal: "SIGUSR2"})
		case <-u.begun:
			err := u.upgrade(ctx)
			u.log.Error().Err(err).Msg("cannot upgrade in place, so this program serves on")
			u.mu.Lock()
			u.last = server.Upgraded{State: protocol.UpgradeFailed, Errors: []string{err.Error()}}
			u.mu.Unlock()
		}
	}
}

// begin starts an upgrade, unless one is under way. The line says who has asked.
func (u *upgrader) begin(line audit.Line) server.Upgraded {
	line.Command = protocol.Upgrade.String()
	line.Write(u.log)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.last.State != protocol.UpgradeRunning {
		u.last = server.Upgraded{State: protocol.UpgradeRunning}
		u.begun <- struct{}{}
	}
	return u.last
}

func (u *upgrader) outcome() server.Upgraded {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.last
}

// upgrade returns only if it has failed.
func (u *upgrader) upgrade(ctx context.Context) error {
	if err := u.server.CanExportState(); err != nil {
		return err
	}
	next, err := handover.Check(ctx, u.program)
	if err != nil {
		return err
	}

	u.log.Info().Str("program", u.program).Msg("upgrading")
	grace, cancel := context.WithTimeout(ctx, max(u.grace, lastReplies))
	defer cancel()
	resume, waited := u.server.SuspendStreams(grace)
	defer resume()
	if waited { // the files may have changed meanwhile
		if next, err = handover.Check(ctx, u.program); err != nil {
			return err
		}
	}
	drafted, err := handover.CreateDraft()
	if err != nil {
		return err
	}
	defer drafted.Close()
	draft, discard, err := u.server.WriteDraft(ctx, drafted)
	defer discard()
	if err != nil {
		return err
	}

	defer u.sockets.pause(lastReplies)()
	out, err := handover.Create(u.manifest(), drafted)
	if err != nil {
		return err
	}
	defer out.Close()

	// The server cannot act on a signal while it writes its state, and its successor
	// would never hear of one.
	interrupted := make(chan os.Signal, 1)
	notify(interrupted, append([]os.Signal{os.Interrupt, syscall.SIGTERM}, host.DrainSignals...))
	defer signal.Stop(interrupted)
	return u.server.ExportState(out, draft, func(descriptors []int) error {
		logging.Flush(lastLines)
		if len(interrupted) > 0 || ctx.Err() != nil {
			return errors.New("another signal came meanwhile")
		}
		u.signals.ignoreReloads()
		defer u.signals.catch()
		return out.Exec(next, descriptors)
	})
}

// Confirm does what a server would do to take over, as far as that changes nothing.
// It returns the first thing that would fail.
func Confirm(o *options.Options) error {
	if _, err := loadRules(o); err != nil {
		return err
	}
	if o.TLS.Cert != "" {
		if _, err := certs.Open(o.TLS.Files); err != nil {
			return err
		}
	}
	if o.HTTP.Address != "" {
		password, err := o.HTTP.Password()
		if err == nil && o.HTTP.TokenFile != "" {
			err = tokens.NewStore(o.HTTP.TokenFile, password).Reload()
		}
		if err != nil {
			return err
		}
	}
	if o.Dir != "" && isInUse(disk.Dir(o.Dir)) { // or else its files are not the server's, and will be set aside
		if err := journal.Verify(disk.Dir(o.Dir)); err != nil {
			return fmt.Errorf("cannot open the log in %s: %w; the running server still has the jobs, so dump them before it stops", o.Dir, err)
		}
	}
	return nil
}

func isInUse(dir disk.Dir) bool {
	lock, err := dir.Lock()
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, disk.ErrLocked)
}
