package engine

import (
	"cmp"
	"context"
	"errors"

	"beanpole/internal/config/access"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// A command reads the history by an inquiry. Its handler calls inquire with a function, which
// the host runs on another goroutine. Meanwhile the session is in a search that has no steps,
// so it gets no other command, and whatever ends a search ends its wait.

// An Extent is how long an inquiry may take. None waits for those of another extent.
type Extent uint8

// The extents.
const (
	Lookup  Extent = iota // goes by an index
	Scan                  // may go through all events
	Erasure               // likewise, and goes on without its client

	Extents = 3
)

// An Inquiry is a command's work on the history.
type Inquiry struct {
	Extent Extent

	engine  *Engine
	session *Session
	reading reading
	read    func(*reading) answer

	answer answer
	ended  func(err error) // may be nil; is called by Finish, even if the client has left
}

// An answer gives a session the reply that an inquiry has found. It runs on the engine's
// goroutine, and so may begin a search or another inquiry instead.
type answer func(*Engine, *Session)

// A reading is all that an inquiry may use on its goroutine. It must not touch the engine or
// the session. Its methods are the store's. After an error they find nothing, and the client
// gets that error in place of the answer.
type reading struct {
	now    tube.Time      // on the wall clock, like the times of events
	permit *access.Permit // as at the command
	level  Level

	ctx   context.Context
	store *history.Store // may be nil
	err   error
}

// inquire has read called on another goroutine, and its answer given to the session. The
// selector says which rights the session must keep until then.
func (e *Engine) inquire(s *Session, c selector, extent Extent, read func(*reading) answer) {
	e.newInquiry(s, extent, read).begin(c)
}

func (e *Engine) newInquiry(s *Session, extent Extent, read func(*reading) answer) *Inquiry {
	return &Inquiry{
		Extent: extent, engine: e, session: s, read: read,
		reading: reading{now: e.wallClock(), permit: s.permit, level: e.level, store: e.history.Store},
	}
}

func (q *Inquiry) begin(c selector) {
	if s := q.session; s.out != nil {
		s.search = &search{selector: c, result: q, step: func(*Engine, *search) bool { return false }}
	}
	if q.reading.store != nil {
		q.engine.history.Inquire(q)
		return
	}
	q.Run(context.Background()) // there is nothing to wait for
	q.Finish()
}

func (e *Engine) wallClock() tube.Time {
	if e.history.Store == nil {
		return 0
	}
	now, skew := e.host.Clock()
	return now + skew
}

// Inquiring reports whether the session's reply waits for an inquiry.
func (s *Session) Inquiring() bool {
	if s.search == nil {
		return false
	}
	_, ok := s.search.result.(*Inquiry)
	return ok
}

// Run does the work, on any goroutine.
func (q *Inquiry) Run(ctx context.Context) {
	q.reading.ctx, q.reading.err = ctx, ctx.Err()
	q.answer = q.read(&q.reading)
}

// Wanted reports whether a session still waits for the inquiry.
func (q *Inquiry) Wanted() bool {
	s := q.session
	return s.out != nil && s.search != nil && s.search.result == q
}

// HungUp reports whether the client has closed its side. It may have left, or still be reading.
func (q *Inquiry) HungUp() bool { return q.session.noWait }

// Finish follows Run, and answers the session. A Run that was cancelled ends with TIMED_OUT.
func (q *Inquiry) Finish() {
	if q.ended != nil {
		q.ended(q.reading.err)
	}
	if q.Wanted() {
		q.engine.dropSearch(q.session)
		q.reply(q.engine, q.session)
		q.session.out.Resume() // the answer may have begun a search
	}
}

func (q *Inquiry) bytes() int { return 0 }

func (q *Inquiry) reply(e *Engine, s *Session) {
	switch err := q.reading.err; {
	case err == nil:
		q.answer(e, s)
	case errors.Is(err, context.Canceled):
		s.reply(protocol.TimedOut)
	default:
		s.reply(protocol.InternalError)
	}
}

func answerWord(word protocol.Reply, numbers ...uint64) answer {
	return func(_ *Engine, s *Session) { s.reply(word, numbers...) }
}

func answerDocument(d *protocol.Document) answer {
	return func(_ *Engine, s *Session) { s.replyDocument(d) }
}

func answerEntries(d *protocol.Document) answer {
	return func(_ *Engine, s *Session) { s.replyEntries(d) }
}

func (r *reading) mayInspect(name string) bool { return r.permit.Allows(inspect, name) }

func (r *reading) usable() bool { return r.store != nil && r.err == nil }

func (r *reading) scan(q history.Query, visit func(*history.Event) bool) {
	if r.usable() {
		err := r.store.Scan(r.ctx, q, visit)
		r.err = cmp.Or(r.err, err) // visit may have read too
	}
}

func (r *reading) last(id uint64) (event *history.Event) {
	if r.usable() {
		event, r.err = r.store.Last(r.ctx, id)
	}
	return event
}

func (r *reading) timeline(id uint64) (events []history.Event) {
	if r.usable() {
		events, r.err = r.store.Timeline(r.ctx, id)
	}
	return events
}

func (r *reading) story(id uint64, key []byte) (events []history.Event) {
	if r.usable() {
		events, r.err = r.store.Story(r.ctx, id, key)
	}
	return events
}

func (r *reading) erase(q history.Query, match func(*history.Event) bool) (jobs int) {
	if r.usable() {
		var err error
		jobs, err = r.store.Erase(r.ctx, q, match)
		r.err = cmp.Or(r.err, err) // match may have read too
	}
	return jobs
}
