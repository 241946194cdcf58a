package server

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"time"

	"beanpole/internal/config/access"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// A handover is what a server passes to its successor in the same process: a
// serverImage, and then the engine's snapshot. These types are a format. Gob finds
// a field by its name, so the names must stay.
type serverImage struct {
	ID                string
	Started, Skew     tube.Time
	Draining          bool
	LastConn          uint64
	Refusals          map[string]uint64
	Written, Migrated uint64 // records of the log
	Conns             []connImage
	Rules             []byte // see rulesImage; from version 2 on
}

type connImage struct {
	ID         uint64
	Client     uint64 // zero if it has sent its last command
	Peer       access.Peer
	Descriptor int
	Parser     []byte

	Input, Output   []byte
	HungUp, Drained bool
	LargePut        bool
	Dropped         *droppedBody // nil if Output is whole
}

// A droppedBody is the end of a body that a slow client has yet to take. It stays on disk,
// since the copies of many would not fit in the new program's memory.
type droppedBody struct {
	Job      uint64
	At, Left int // its place in Output, and its bytes
	Purpose  bodies.Purpose
}

// lastHeaders is how long an upgrade waits for the PROXY headers of the newest connections.
const lastHeaders = time.Second

// CanExportState returns why the server cannot pass its state on, or nil.
func (s *Server) CanExportState() error {
	var why error
	err := s.call(context.Background(), func() { why = s.canExportState() })
	return cmp.Or(err, why)
}

func (s *Server) canExportState() error {
	switch {
	case s.config.Cluster != nil:
		return errors.New("this is a node of a cluster; restart one node after another")
	case s.grace != nil || s.stopping:
		return errors.New("the server is stopping")
	}
	return nil
}

// ExportState writes the server's state, and calls exec with the descriptors of its
// connections, while nothing else runs. It returns only if that has failed, and the
// server then goes on. Connections without a descriptor are closed in either case.
// The draft is that of WriteDraft, or nil.
func (s *Server) ExportState(w io.Writer, draft *tube.Draft, exec func(descriptors []int) error) error {
	var failure error
	if err := s.call(context.Background(), func() { failure = s.exportState(w, draft, exec) }); err != nil {
		return err
	}
	return failure
}

func (s *Server) exportState(w io.Writer, draft *tube.Draft, exec func(descriptors []int) error) error {
	s.transport.AwaitHeaders(lastHeaders)
	if err := errors.Join(s.canExportState(), s.syncAndFlush()); err != nil {
		return err
	}
	for _, c := range s.connsInOrder() {
		if c.isStream() {
			c.evict()
		}
	}
	patience, cancel := context.WithTimeout(context.Background(), lastInquiries)
	defer cancel()
	for _, c := range s.connsInOrder() {
		c.finishReply(patience) // a snapshot does not hold those
	}
	s.inquiries.endAll(patience) // an erasure may have outlasted its client
	if err := s.commitAndFlush(); err != nil {
		return err
	}

	s.notices.countBy(tube.Never)
	image := s.image()
	if err := errors.Join(gob.NewEncoder(w).Encode(image), s.engine.Save(w, draft)); err != nil {
		return err
	}
	descriptors := make([]int, len(image.Conns))
	for i := range image.Conns {
		descriptors[i] = image.Conns[i].Descriptor
	}
	if !s.history.inMemory { // the next program reads its files
		s.closeHistory()
		defer s.openHistory()
	}
	return exec(descriptors)
}

func (s *Server) image() *serverImage {
	image := &serverImage{
		ID: s.id, Started: s.started, Skew: s.clock.skew(), Draining: s.draining,
		LastConn: s.lastConn, Refusals: s.refusals.byName(), Rules: s.rulesImage(),
	}
	if log := s.journalStats(); log != nil {
		image.Written, image.Migrated = log.Written, log.Migrated
	}
	for _, c := range s.connsInOrder() {
		one := connImage{ID: c.id, Peer: c.peer(), Input: c.in.unused(), Output: c.out.unsent(), HungUp: c.hungUp, Drained: c.drained, LargePut: c.largePut}
		if out := &c.out; out.dropped > 0 {
			one.Dropped = &droppedBody{Job: out.job, At: out.split - out.sent, Left: out.dropped, Purpose: out.purpose}
		}
		one.Descriptor, _ = c.link.Descriptor()
		one.Parser, _ = c.parser.MarshalBinary() // it cannot fail
		if !c.finished {
			one.Client = c.session.Client()
		}
		image.Conns = append(image.Conns, one)
	}
	return image
}

// isStream reports whether the connection has state outside the server, as one over
// TLS does, so that it cannot be handed over.
func (c *conn) isStream() bool {
	_, ok := c.link.Descriptor()
	return !ok
}

// evict closes a connection for the server's own sake.
func (c *conn) evict() {
	if c.postpone(); !c.finished {
		c.finished = true
		c.submit(engine.Input{Kind: engine.Evict})
	}
	c.close()
}

// SuspendStreams hands no more jobs to the connections that a handover will close,
// and waits until they have finished their jobs and commands and no search reads the disk, or
// the context ends. All other connections are served as usual. The caller must call resume if the server goes on.
func (s *Server) SuspendStreams(ctx context.Context) (resume func(), waited bool) {
	s.transport.Post(func() { s.setStreamsSuspended(true) })
	for ticks := time.Tick(5 * time.Millisecond); ctx.Err() == nil && !s.streamsAreIdle(); waited = true {
		<-ticks
	}
	return func() { s.transport.Post(func() { s.setStreamsSuspended(false) }) }, waited
}

func (s *Server) setStreamsSuspended(on bool) {
	s.streamsSuspended = on
	held := 0
	for _, c := range s.connsInOrder() {
		switch {
		case !c.isStream() || c.finished || s.grace != nil:
		case on:
			c.suspend()
			held += c.session.Held()
		default:
			c.submit(engine.Input{Kind: engine.Resume})
		}
	}
	if held > 0 {
		s.log.Info().Int("jobs", held).Msg("upgrading: waiting for workers over TLS to finish their jobs")
	}
}

func (s *Server) streamsAreIdle() bool {
	idle := true
	_ = s.call(context.Background(), func() { // a server that has stopped has no streams
		idle = s.inquiries.count == 0
		for _, c := range s.conns {
			idle = idle && (!c.isStream() || !c.session.Busy() && c.session.Held()+c.out.len()+c.link.Sending() == 0)
			idle = idle && (c.fetch == nil || !c.session.Replying()) // a handover would end that search
		}
	})
	return idle
}
