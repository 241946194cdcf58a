package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/certs"
	"beanpole/internal/disk"
	"beanpole/internal/handover"
	"beanpole/internal/host"
	"beanpole/internal/journal"
	"beanpole/internal/options"
	"beanpole/internal/server"
	"beanpole/internal/tokens"
)

// lastReplies is how long an upgrade waits for HTTP requests to end, and for
// replies over TLS to leave if there is no grace.
const lastReplies = 250 * time.Millisecond

// An upgrader replaces the program of a running server. docs/upgrading.md has the steps.
type upgrader struct {
	server  *server.Server
	sockets *sockets
	signals *signals
	program string
	lock    *os.File // nil without a data directory
	grace   time.Duration
	log     zerolog.Logger
}

// run tries an upgrade at each signal, until the context ends.
func (u *upgrader) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-u.signals.upgrade:
			u.log.Error().Err(u.upgrade(ctx)).Msg("cannot upgrade in place, so this program serves on")
		}
	}
}

// upgrade returns only if it has failed.
func (u *upgrader) upgrade(ctx context.Context) error {
	if err := u.server.CanHandOver(); err != nil {
		return err
	}
	next, err := handover.Check(ctx, u.program)
	if err != nil {
		return err
	}
	manifest := handover.Manifest{Program: u.program, Listeners: u.sockets.kept}
	if u.lock != nil {
		manifest.Lock = int(u.lock.Fd())
	}
	out, err := handover.Create(manifest)
	if err != nil {
		return err
	}
	defer out.Close()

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
	defer u.sockets.pause(lastReplies)()

	// The server cannot act on a signal while it writes its state, and its successor
	// would never hear of one.
	interrupted := make(chan os.Signal, 1)
	notify(interrupted, append([]os.Signal{os.Interrupt, syscall.SIGTERM}, host.DrainSignals...))
	defer signal.Stop(interrupted)
	return u.server.HandOver(out, func(descriptors []int) error {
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
	if o.Dir != "" {
		if err := journal.Verify(disk.Dir(o.Dir)); err != nil {
			return fmt.Errorf("cannot open the log in %s: %w; the running server still has the jobs, so dump them before it stops", o.Dir, err)
		}
	}
	return nil
}
