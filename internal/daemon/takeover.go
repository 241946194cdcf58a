package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"beanpole/internal/daemon/handover"
	"beanpole/internal/server"
	"beanpole/internal/storage/datadir"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/certs"
	"beanpole/internal/sys/logging"
	"beanpole/internal/web/tokens"
)

// This file is the new program's side of an upgrade in place. The old program is gone by
// then, and the files may have changed since they were checked, so no file may end it.

// A processImage is the process's own part of a handover. The names of its fields are a format.
type processImage struct {
	Certificates certs.Contents
	Password     string
	Tokens       []tokens.Entry
	DroppedLines int // of the log of messages
}

// An inheritance is zero unless this program has come by an upgrade in place.
type inheritance struct {
	image      processImage // zero after a handover of version 1
	staleFiles bool         // some file could not be read
	errors     []string     // what the operator must see to
}

// manifest describes the process for its next program.
func (p *process) manifest() handover.Manifest {
	image := processImage{Password: p.password, DroppedLines: logging.Flush(lastLines)}
	if p.sockets.certs != nil {
		image.Certificates = p.sockets.certs.Contents()
	}
	if site := p.sockets.site; site != nil && site.tokens != nil {
		image.Tokens = site.tokens.Entries()
	}
	m := handover.Manifest{Program: p.program, Listeners: p.sockets.kept}
	m.Process, _ = json.Marshal(image) // these types cannot fail
	if p.lock != nil {
		m.Lock = int(p.lock.Fd())
	}
	return m
}

// inherit takes what the old program's manifest has.
func (p *process) inherit() {
	p.program, p.sockets.kept, p.sockets.upgraded = p.received.Program, p.received.Listeners, true
	_ = json.Unmarshal(p.received.Process, &p.inherited.image) // version 1 has none
	if lines := p.inherited.image.DroppedLines; lines > 0 {
		logging.ReportDropped(p.log, lines)
	}
	// The name in --http may no longer resolve, or may now name another address.
	if listeners, _ := p.sockets.reopen(handover.HTTP); len(listeners) > 0 {
		p.options.HTTP.Address = listeners[0].Addr().String()
		_ = listeners[0].Close()
	}
}

// tolerate returns the error from reading a file if that must end a start. After an
// upgrade in place it only reports it.
func (p *process) tolerate(err error, file string) error {
	if err == nil || p.received == nil {
		return err
	}
	p.inherited.staleFiles = true
	p.report(fmt.Errorf("cannot read %s, so what was handed over stays in force: %w", file, err))
	return nil
}

func (p *process) report(err error) {
	p.log.Error().Err(err).Msg("the upgrade has a fault, but the server serves on")
	p.inherited.errors = append(p.inherited.errors, err.Error())
}

// takeOver makes the server from what was handed over.
func (p *process) takeOver(ctx context.Context, config server.Config, keepRules bool) (err error) {
	config.Takeover = &server.Takeover{
		State: p.received.State, Draft: p.received.Drafted,
		KeepRules: keepRules, OwnLog: p.received.Lock != 0, ReplaceLog: p.replaceLog, Report: p.report,
	}
	if p.options.Dir != "" {
		if p.lock, err = p.lockAgain(ctx); err != nil {
			p.report(fmt.Errorf("%w: %w", server.ErrNoLog, err))
		} else {
			config.Journal.Dir, config.History = p.beforeHistory(logDir(p.options)), p.historyBeside(ctx, p.options.Dir)
		}
	}
	if p.server, err = server.New(ctx, config); err != nil {
		return err
	}
	if p.lock != nil && !p.server.HasLog() { // the next upgrade must not take the files there for this server's
		_ = p.lock.Close()
		p.lock = nil
	}
	return nil
}

// lockAgain keeps the lock that was handed over if that is still the directory's, and
// otherwise claims the directory as a start does.
func (p *process) lockAgain(ctx context.Context) (*os.File, error) {
	dir := disk.Dir(p.options.Dir)
	if p.received.Lock != 0 {
		lock := p.received.LockFile()
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(filepath.Join(p.options.Dir, "lock"))
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) && dir.Relock(lock) == nil {
			return lock, nil
		}
		_ = lock.Close() // first, since closing any descriptor of a file ends the process's lock on it
	}
	lock, err := claim(dir)
	if err == nil {
		p.dropHistory(context.WithoutCancel(ctx), p.options.Dir) // it may be about another server's jobs
	}
	return lock, err
}

func (p *process) replaceLog(fill func(*journal.Writer) error) error {
	kept, err := datadir.Rewrite(p.options.Dir, p.options.SegmentSize, fill)
	if err != nil {
		return fmt.Errorf("cannot write a log in %s: %w", p.options.Dir, err)
	}
	if kept != "" {
		p.log.Warn().Str("folder", kept).Msg("set the old log aside; any jobs that only it has are not in the queue")
	}
	return nil
}
