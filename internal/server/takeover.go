package server

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"beanpole/internal/engine"
	"beanpole/internal/journal"
)

// takeOver makes a new server the one that wrote a handover.
func (s *Server) takeOver(ctx context.Context, from *bufio.Reader) error {
	var image serverImage
	if err := gob.NewDecoder(from).Decode(&image); err != nil {
		return fmt.Errorf("cannot read what was handed over: %w", err)
	}
	s.id, s.started, s.draining, s.lastConn = image.ID, image.Started, image.Draining, image.LastConn
	s.clock.stepped, s.skew = image.Skew, image.Skew
	for why := range causes {
		s.refusals.counts[why] = image.Refusals[why.String()]
	}

	d := &standalone{server: s, engine: s.engine}
	s.driver = d
	restored, err := d.load(ctx, from)
	if err != nil {
		return err
	}
	if s.journal = d.journal; d.journal != nil {
		d.journal.AddCounts(image.Written, image.Migrated)
	}
	s.engine.Install(restored)
	s.engine.RaiseLevel(engine.LatestLevel)
	for i := range image.Conns {
		if err := s.adopt(&image.Conns[i], restored); err != nil {
			return errors.Join(fmt.Errorf("cannot take over a connection: %w", err), d.close())
		}
	}

	// The config file may have changed, and either step may answer a waiting reserve.
	s.readClock()
	for _, c := range s.connsInOrder() {
		c.reviewPermit()
	}
	return d.setRules(s.rules)
}

// load reads the snapshot while it opens the log, on two processors.
func (d *standalone) load(ctx context.Context, from *bufio.Reader) (*engine.Restored, error) {
	s := d.server
	var (
		log    *journal.Resumption
		opened = make(chan error, 1)
	)
	go func() {
		var err error
		if config := d.journalConfig(); config.Dir != nil {
			log, err = journal.Resume(ctx, config, s.clock.read()+s.skew)
		}
		opened <- err
	}()
	restored, err := d.engine.Load(from)
	if err != nil {
		err = fmt.Errorf("cannot read what was handed over: %w", err)
	}
	switch openErr := <-opened; {
	case openErr != nil || log == nil:
		return restored, errors.Join(err, openErr)
	case err != nil:
		return nil, errors.Join(err, log.Close())
	}
	d.journal, err = log.Attach(restored.Scheduler(), s.skew)
	return restored, err
}

func (s *Server) adopt(image *connImage, restored *engine.Restored) (err error) {
	c := &conn{server: s, id: image.ID, hungUp: image.HungUp, drained: image.Drained, finished: image.Client == 0, stalled: true}
	c.parser.MaxJobSize = uint32(s.config.MaxJobSize)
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
	s.conns[c.id] = c
	c.markDirty() // its flush finds out what it waits for
	return nil
}
