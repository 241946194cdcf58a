package server

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"beanpole/internal/engine"
	"beanpole/internal/storage/journal"
)

// A Takeover is how a server carries on from another. That one is gone by then, so
// nothing but a State that cannot be read makes a takeover fail.
type Takeover struct {
	// State is what ExportState wrote.
	State *bufio.Reader
	// Draft is what WriteDraft wrote before that, or nil.
	Draft io.Reader
	// KeepRules leaves the other server's rules in force, in place of the Config's.
	KeepRules bool
	// OwnLog tells that the other server kept its log in the Journal's Dir.
	OwnLog bool
	// ReplaceLog puts the log that fill writes in the place of whatever is in that Dir.
	ReplaceLog func(fill func(*journal.Writer) error) error
	// Report is told of each thing that the operator must see to.
	Report func(error)
}

// takeOver makes a new server the one that wrote a handover.
func (s *Server) takeOver(ctx context.Context, t *Takeover) error {
	ctx = context.WithoutCancel(ctx) // some jobs may be nowhere else, so a stop must wait for the log
	var image serverImage
	if err := gob.NewDecoder(t.State).Decode(&image); err != nil {
		return fmt.Errorf("cannot read what was handed over: %w", err)
	}
	s.id, s.started, s.draining, s.lastConn = image.ID, image.Started, image.Draining, image.LastConn
	s.clock.stepped, s.skew = image.Skew, image.Skew
	for why := range causes {
		s.refusals.counts[why] = image.Refusals[why.String()]
	}

	restored, err := s.load(ctx, t)
	if err != nil {
		return fmt.Errorf("cannot read what was handed over: %w", err)
	}
	if s.journal != nil {
		s.journal.AddCounts(image.Written, image.Migrated)
	}
	if t.KeepRules {
		s.rules = keptRules(&image, restored, t.Report)
		restored.KeepSchedules(s.rules.Schedules)
	}
	s.engine.Install(restored)
	s.openHistory()
	s.adoptAll(image.Conns, restored)

	// Each of these steps may answer a waiting reserve.
	if s.journal == nil {
		s.loadBodies(restored, t.Report)
	}
	s.engine.RaiseLevel(engine.LatestLevel)
	s.readClock()
	if t.KeepRules { // the snapshot has the policies and the permits
		return nil
	}
	for _, c := range s.connsInOrder() {
		c.reviewPermit()
	}
	return s.driver.setRules(s.rules)
}

// load reads the snapshot while it opens the log, on two processors. It leaves the
// server without a journal if no log can be had.
func (s *Server) load(ctx context.Context, t *Takeover) (*engine.Restored, error) {
	config := s.journalConfig()
	if config.Dir == nil {
		return s.engine.Load(t.State, t.Draft)
	}
	var (
		log    *journal.Resumption
		opened = make(chan error, 1)
	)
	go func() {
		err := errors.New("the server had no log so far")
		if t.OwnLog {
			log, err = journal.Resume(ctx, config, s.clock.read()+s.skew)
		}
		opened <- err
	}()
	restored, err := s.engine.Load(t.State, t.Draft)
	logErr := <-opened
	switch {
	case err != nil && logErr == nil:
		return nil, errors.Join(err, log.Close())
	case err != nil:
		return nil, err
	case logErr == nil:
		s.journal, logErr = log.Attach(restored.Scheduler(), restored.Bodies(), s.skew)
	}
	if logErr != nil {
		s.log.Warn().AnErr("reason", logErr).Msg("writing the jobs to a new log")
		if err := s.rewriteLog(ctx, t, restored); err != nil {
			t.Report(fmt.Errorf("%w: %w", ErrNoLog, err))
		}
	}
	return restored, nil
}

// ErrNoLog is reported by a takeover that should have had a log.
var ErrNoLog = errors.New("NO LOG IS KEPT, so the jobs end with this process; mend the cause, and run: beanpole upgrade")

// rewriteLog gives the server a new log with all that a scheduler holds.
func (s *Server) rewriteLog(ctx context.Context, t *Takeover, restored *engine.Restored) error {
	config := s.journalConfig()
	lost := 0
	if err := t.ReplaceLog(func(w *journal.Writer) error {
		lost = w.StoreAll(restored.Scheduler(), restored.Bodies(), s.skew, config)
		return nil
	}); err != nil {
		return err
	}
	if lost > 0 {
		t.Report(fmt.Errorf("the bodies of %d jobs were neither in memory nor intact in the log; "+
			"each of them is buried when its turn comes", lost))
	}
	log, err := journal.Resume(ctx, config, s.clock.read()+s.skew)
	if err == nil {
		s.journal, err = log.Attach(restored.Scheduler(), restored.Bodies(), s.skew)
	}
	return err
}

// loadBodies is for a server without a log, which must have every body in memory.
func (s *Server) loadBodies(restored *engine.Restored, report func(error)) {
	scheduler, store, limit := restored.Scheduler(), restored.Bodies(), s.config.MaxMemory
	missing := journal.LoadBodies(scheduler, store, s.journalConfig(), func() bool { return limit == 0 || scheduler.Memory()+store.Memory() < limit })
	if scheduler.Drop(missing); len(missing) > 0 {
		report(fmt.Errorf("%d jobs have left the queue, since their bodies cannot be read or do not fit in memory; "+
			"beanpole repair can save those that are intact in the old log", len(missing)))
	}
}

// HasLog reports whether a single server keeps a log. It must be called before Serve.
func (s *Server) HasLog() bool { return s.journal != nil }

// adoptAll closes the connections that it cannot take over.
func (s *Server) adoptAll(images []connImage, restored *engine.Restored) {
	s.flushedAt = restored.Scheduler().Now()
	var orphans []*engine.Session
	for i := range images {
		image := &images[i]
		if err := s.adopt(image, restored); err != nil {
			s.log.Error().Err(err).Stringer("peer", image.Peer).Msg("closing a connection that cannot be taken over")
			_ = os.NewFile(uintptr(image.Descriptor), "connection").Close()
			if session := restored.Session(image.Client); session != nil {
				orphans = append(orphans, session)
			}
		}
	}
	// Only now can their jobs go to other clients. All stop waiting first, so that none gets another's.
	for _, kind := range [...]engine.Kind{engine.HangUp, engine.Evict} {
		for _, session := range orphans {
			s.engine.Apply(engine.Input{Kind: kind, Session: session})
		}
	}
}

func (s *Server) adopt(image *connImage, restored *engine.Restored) (err error) {
	c := &conn{server: s, id: image.ID, hungUp: image.HungUp, drained: image.Drained, finished: image.Client == 0, stalled: true}
	c.parser.MaxJobSize, c.largePut = s.largestBody(), image.LargePut
	if err := c.parser.UnmarshalBinary(image.Parser); err != nil {
		return err
	}
	if c.session = restored.Session(image.Client); c.finished {
		c.session = engine.NewSession(engine.Origin{Conn: c.id, Peer: image.Peer}, nil)
	} else if c.session == nil {
		return fmt.Errorf("its client %d is unknown", image.Client)
	}
	if c.link, err = s.transport.Adopt(image.Descriptor, c); err != nil {
		return err
	}
	c.session.Attach(c)
	c.in.add(&s.buffers, image.Input, &c.parser)
	c.out.buf = image.Output
	if d := image.Dropped; d != nil {
		c.out.job, c.out.split, c.out.dropped, c.out.purpose = d.Job, d.At, d.Left, d.Purpose
	}
	s.conns[c.id] = c
	c.markDirty() // its flush finds out what it waits for
	return nil
}
