package engine

import (
	"cmp"
	"iter"

	"beanpole/internal/payload/filter"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// searchWork is the share of one call of ContinueReply, of which a turn has four.
	searchWork = 256 << 10
	// entryWork is what it counts as to describe a job that was found.
	entryWork = 1 << 10
	// stepsAfterHangUp lets a short search answer a client that has only closed its
	// sending side, as netcat does. The server cannot tell that from one that has left.
	stepsAfterHangUp = 64
	// searchOverhead is about what a search holds beside its reply, with the longest filter.
	searchOverhead = 8 << 10

	sampleSize = 10
)

// A search is a reply that may have to look at many jobs, or wait for the
// history. It changes no shared state, so it goes on in ContinueReply and not in inputs.
type search struct {
	selector
	step      func(*Engine, *search) (ended bool) // spends the selector's credit
	result    result
	lateSteps int // since the client hung up
	charged   int // its part of the engine's searchBytes

	// These are for stepSearch, which goes through live jobs.
	states      []tube.State // those still to do, the present one first
	cursor      tube.Cursor
	lastID      uint64 // jobs that are put meanwhile are left out
	findings    findings
	readsBodies bool     // its findings do, whatever its filter
	wanted      []uint64 // see TakeWanted
}

// A result becomes the reply to a search.
type result interface {
	bytes() int
	reply(e *Engine, s *Session)
}

// findings are a result that is made of jobs.
type findings interface {
	result
	// add takes a job that matches, and returns the work of that.
	add(e *Engine, at tube.Cursor, job *tube.Job) (work int)
	isFull() bool
}

func findJobs(e *Engine, s *Session, cmd *protocol.Command) {
	if cmd.State == finishedState {
		e.findFinished(s, cmd)
	} else {
		e.beginSearch(s, cmd, &page{left: cmp.Or(cmd.Count, defaultPage)})
	}
}

func countJobs(e *Engine, s *Session, cmd *protocol.Command) {
	if cmd.State == finishedState {
		e.countFinished(s, cmd)
		return
	}
	t := new(tally)
	if e.beginSearch(s, cmd, t); s.search != nil && s.search.filter.Value(filter.Remember) != "" {
		t.name, t.jobs = s.search.filter.Value(filter.Remember), idSet{}
	}
}

func (e *Engine) beginSearch(s *Session, cmd *protocol.Command, into findings) {
	c, ok := selectorOf(s, cmd, e.scheduler.Now())
	if !ok {
		return
	}
	if _, ok := e.existingTube(s, cmd); !ok {
		return
	}
	s.search = &search{
		selector: c, step: (*Engine).stepSearch, result: into, states: statesOf(cmd),
		cursor: tube.Cursor{Major: cmd.Cursor[0], Minor: cmd.Cursor[1]}, lastID: e.scheduler.LastID(), findings: into,
	}
	if s.search.states == nil {
		s.search.states = []tube.State{tube.Delayed, tube.Buried, tube.Ready} // as a flush goes
	}
}

// TakeWanted returns the jobs whose bodies must be fetched before the session's search goes on.
func (s *Session) TakeWanted() (ids []uint64) {
	if s.search != nil {
		ids, s.search.wanted = s.search.wanted, nil
	}
	return ids
}

// GiveUpSearch ends the session's search with TIMED_OUT.
func (e *Engine) GiveUpSearch(s *Session) {
	e.dropSearch(s)
	s.reply(protocol.TimedOut)
}

func (e *Engine) continueSearch(s *Session) {
	h := s.search
	if s.noWait {
		h.lateSteps++
	}
	switch {
	case h.lateSteps > stepsAfterHangUp:
		e.GiveUpSearch(s)
	case h.earn(searchWork) && h.step(e, h):
		e.dropSearch(s)
		h.result.reply(e, s)
	default:
		held := searchOverhead + h.result.bytes()
		e.searchBytes, h.charged = e.searchBytes+held-h.charged, held
	}
}

func (e *Engine) stepSearch(h *search) (ended bool) {
	for ; len(h.states) > 0; h.states, h.cursor = h.states[1:], (tube.Cursor{}) {
		for cursor, job := range e.candidates(h) {
			pick := e.pickLive(&h.selector, job)
			if pick == tube.Postpone || pick == tube.Take && h.readsBodies && e.bodies.Lacks(job.ID) {
				h.wanted = e.wanted(&h.selector, e.candidates(h))
				return false
			}
			if h.cursor = cursor; pick == tube.Take && job.ID <= h.lastID {
				h.Credit -= h.findings.add(e, cursor, job)
			}
			if full := h.findings.isFull(); full || h.Credit <= 0 {
				return full
			}
		}
	}
	return true
}

// candidates yields the jobs that a search has yet to look at in its present state.
func (e *Engine) candidates(h *search) iter.Seq2[tube.Cursor, *tube.Job] {
	if group := h.filter.Value(filter.Group); group != "" && h.states[0] == tube.Ready {
		return e.scheduler.GroupJobs(h.Tube, group, h.cursor)
	}
	return e.scheduler.JobsByKey(h.Tube, h.states[0], h.cursor)
}

func (e *Engine) dropSearch(s *Session) {
	if b := s.search.backup(); b != nil {
		e.dropBackup(b)
	}
	if s.search != nil {
		e.searchBytes -= s.search.charged
		s.search = nil
	}
}

// A page is the findings of find-jobs.
type page struct {
	entries protocol.Document
	left    uint32
}

func (p *page) add(e *Engine, at tube.Cursor, job *tube.Job) (work int) {
	// The engine's document is empty between commands, and is the one that addJob fills.
	e.document, p.entries = p.entries, e.document
	e.addListedJob(at, job)
	e.document, p.entries = p.entries, e.document
	p.left--
	return entryWork
}

func (p *page) isFull() bool                { return p.left == 0 }
func (p *page) bytes() int                  { return p.entries.Len() }
func (p *page) reply(_ *Engine, s *Session) { s.replyEntries(&p.entries) }

// A tally is the findings of count-jobs.
type tally struct {
	count, highestID uint64
	sample           []uint64

	name string // under which to remember the jobs
	jobs idSet  // nil without a name
}

func (t *tally) add(_ *Engine, _ tube.Cursor, job *tube.Job) (work int) {
	if t.jobs != nil {
		if t.jobs.has(job.ID) { // it has changed its place during the count
			return 0
		}
		t.jobs.add(job.ID)
	}
	t.count, t.highestID = t.count+1, max(t.highestID, job.ID)
	if len(t.sample) < sampleSize {
		t.sample = append(t.sample, job.ID)
	}
	return 0
}

func (t *tally) isFull() bool { return t.bytes() > maxRememberedBytes }
func (t *tally) bytes() int   { return t.jobs.bytes() }

func (t *tally) reply(e *Engine, s *Session) {
	if t.isFull() {
		s.reply(protocol.OutOfMemory)
		return
	}
	if t.jobs != nil {
		e.remembered.add(t.name, t.jobs, e.scheduler.Now())
	}
	e.document.Number("count", t.count)
	e.document.Number("up-to-id", t.highestID)
	e.document.Numbers("sample", t.sample)
	s.replyDocument(&e.document)
}
