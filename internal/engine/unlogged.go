package engine

import (
	"slices"

	"beanpole/internal/config/access"
	"beanpole/internal/engine/diagnosis"
	"beanpole/tube"
)

// A node answers by itself the commands that change no job (route.go). This file keeps what
// they have changed of a session, until that goes through the log as a CatchUp. A guest is a
// session of which the log knows nothing yet, not even its Connect.

// A CatchUp is what a session has done since its last input.
type CatchUp struct {
	Used    string   // empty if it is unchanged
	Watched []string // likewise
	Visits  []string // the tubes of its latest polls
	Peeked  uint64   // the highest job that it has seen
	Polling Polling
	// Recovered tells that it has sent a command since it lost a job.
	Recovered bool
}

// Polling is the harm that a session's polls do, as its own node sees it.
type Polling struct {
	Rate  int
	Sleep tube.Time
}

func (p Polling) isLike(other Polling) bool {
	return (p.Rate > 0) == (other.Rate > 0) && (p.Sleep > 0) == (other.Sleep > 0)
}

// unlogged is a session's part of this. Its Polling is the last that went to the log.
type unlogged struct {
	CatchUp
	guest     bool
	polled    bool
	answering bool      // its command is being run on this node alone
	readAt    tube.Time // of its last such command
}

// AdmitGuest takes the place of a Connect, until EndGuest.
func (e *Engine) AdmitGuest(s *Session, permit *access.Permit) {
	s.permit, s.unlogged.guest = permit, true
	e.guests++
}

// IsGuest reports whether the session is between AdmitGuest and EndGuest.
func (s *Session) IsGuest() bool { return s.unlogged.guest }

// EndGuest returns the Connect that must be the guest's first input.
func (e *Engine) EndGuest(s *Session) Input {
	s.unlogged.guest = false
	e.guests--
	return Input{Kind: Connect, Session: s, Permit: s.permit}
}

// DropGuest takes the place of a guest's Connect and Disconnect.
func (e *Engine) DropGuest(s *Session) {
	e.EndGuest(s)
	e.tally.countConnection()
	s.awaited = Awaited{}
}

// HasNews reports whether a CatchUp would change what others see of the session.
func (e *Engine) HasNews(s *Session) bool {
	u := &s.unlogged
	return u.Used != "" || u.Recovered || u.Watched != nil && !s.staysInRound() || u.polled && !u.Polling.isLike(e.polling(s))
}

// staysInRound reports whether the session watches only tubes of its round, and did before.
// It counts as a watcher of all of those, wherever it is.
func (s *Session) staysInRound() bool {
	if s.client == nil {
		return false
	}
	for name := range s.client.Watched() {
		if !s.client.InRound(name) {
			return false
		}
	}
	return !slices.ContainsFunc(s.unlogged.Watched, func(name string) bool { return !s.client.InRound(name) })
}

func (e *Engine) polling(s *Session) (p Polling) {
	if s.polls == nil || s.client == nil {
		return p
	}
	tubes := s.client.VisitsToLeave() / 2
	p.Rate, p.Sleep = s.polls.Harm(max(tubes, s.client.WatchCount()), max(s.unlogged.readAt, e.scheduler.Now()))
	return p
}

// HasUnlogged reports whether the session's node has answered anything that needs a CatchUp.
func (s *Session) HasUnlogged() bool {
	u := &s.unlogged
	return u.Used != "" || u.Watched != nil || u.Peeked != 0 || u.Recovered || u.polled
}

// TakeCatchUp returns what must be applied before the session's next input, if anything.
func (e *Engine) TakeCatchUp(s *Session) (c CatchUp, needed bool) {
	u := &s.unlogged
	c = u.CatchUp
	c.Polling = e.polling(s)
	needed = s.HasUnlogged() || c.Polling != u.Polling
	u.CatchUp, u.polled = CatchUp{Polling: c.Polling}, false
	return c, needed
}

// CatchUp applies what a session's node has answered. That node has checked its rights.
func (e *Engine) CatchUp(s *Session, c *CatchUp) {
	if s.Dismissed() {
		return
	}
	if c.Recovered {
		s.lost = loss{}
	}
	if c.Used != "" {
		e.scheduler.Use(s.client, c.Used)
	}
	if len(c.Watched) > 0 {
		e.scheduler.SetWatched(s.client, c.Watched)
		if s.permit != nil && slices.Contains(c.Watched, tube.DefaultTube) {
			e.setPermit(s, s.permit) // as after a watch
		}
	}
	for _, name := range c.Visits {
		e.scheduler.NoteVisit(s.client, name)
	}
	e.scheduler.NotePeek(s.client, c.Peeked)
	if !s.local && (s.polls != nil || c.Polling != Polling{} || len(c.Visits) > 0) {
		if s.polls == nil {
			s.polls = new(diagnosis.Polls)
		}
		s.polls.Adopt(c.Polling.Rate, c.Polling.Sleep)
	}
}

func (s *Session) loggedUsed() string {
	if s.client == nil {
		return tube.DefaultTube
	}
	return s.client.Used()
}

func (s *Session) setUsed(name string) {
	if s.unlogged.Used = name; name == s.loggedUsed() {
		s.unlogged.Used = ""
	}
}

// watched yields the watch list as the client knows it.
func (s *Session) watched(yield func(string) bool) {
	if s.unlogged.Watched != nil {
		slices.Values(s.unlogged.Watched)(yield)
	} else {
		s.loggedWatches(yield)
	}
}

func (s *Session) loggedWatches(yield func(string) bool) {
	if s.client == nil {
		yield(tube.DefaultTube)
	} else {
		s.client.Watched()(yield)
	}
}

func (s *Session) editableWatches() []string {
	if s.unlogged.Watched != nil {
		return s.unlogged.Watched
	}
	return slices.AppendSeq(make([]string, 0, 2), s.loggedWatches)
}

func (s *Session) setWatched(names []string) {
	var room [maxUnloggedWatches]string
	if s.unlogged.Watched = names; slices.Equal(names, slices.AppendSeq(room[:0], s.loggedWatches)) {
		s.unlogged.Watched = nil
	}
}
