package engine

import (
	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// listStep is how many tubes one call of ContinueReply goes through.
	listStep = 1024
	// nameBytes is what a name takes in a listing. Its text is the tube's own.
	nameBytes = 16

	listHead, itemHead, itemEnd = "---\n", "- ", "\n"
)

// A listing is a reply to list-tubes, which has no pages and may have a million
// names. They are gathered a step at a time, since the reply starts with its
// size, and then written a step at a time, as fast as the client reads them.
type listing struct {
	tubes    tube.TubeList
	gathered bool
	pages    [][]string
	size     int64 // of the document
}

func listTubes(e *Engine, s *Session, _ *protocol.Command) {
	s.listing = &listing{tubes: e.scheduler.ListTubes(), size: int64(len(listHead))}
	e.ContinueReply(s)
}

// Replying reports whether the session's last reply needs ContinueReply. Until it
// is whole, the session must not be given a command.
func (s *Session) Replying() bool { return s.listing != nil || s.search != nil || s.census != nil }

// ContinueReply takes a step with a long reply. That changes no shared state, so
// it is no input, and the client's own node calls it directly.
func (e *Engine) ContinueReply(s *Session) {
	e.scheduler.ReadAt(s.unlogged.readAt, func() { e.continueReply(s) })
}

func (e *Engine) continueReply(s *Session) {
	if s.awaited.Job != 0 {
		e.continuePeek(s)
		return
	}
	if s.search != nil {
		e.continueSearch(s)
		return
	}
	if s.census != nil {
		e.continueCensus(s)
		return
	}
	l := s.listing
	if !l.gathered {
		e.gatherNames(s)
		if room, limited := e.host.RoomForList(); limited && l.size > room {
			e.dropListing(s)
			s.refuse(Refusal{Cause: ListTooLong})
			return
		}
		if !l.gathered {
			return
		}
		s.out.SetBuffer(append(protocol.OK.Append(s.out.Buffer(), uint64(l.size)), listHead...))
	}
	buf := s.out.Buffer()
	for _, name := range l.pages[0] {
		buf = append(append(append(buf, itemHead...), name...), itemEnd...)
	}
	e.listed -= cap(l.pages[0])
	if l.pages[0], l.pages = nil, l.pages[1:]; len(l.pages) == 0 {
		buf, s.listing = append(buf, protocol.CRLF...), nil
	}
	s.out.SetBuffer(buf)
}

func (e *Engine) gatherNames(s *Session) {
	l := s.listing
	page := make([]string, 0, min(listStep, e.scheduler.TubeCount()))
	for range listStep {
		name, ok := l.tubes.Next()
		if l.gathered = !ok; l.gathered {
			l.tubes = tube.TubeList{} // it would keep tubes alive that have gone
			break
		}
		if s.permit.Allows(access.Any, name) {
			page = append(page, name)
			l.size += int64(len(itemHead) + len(name) + len(itemEnd))
		}
	}
	l.pages = append(l.pages, page)
	e.listed += cap(page)
}

func (e *Engine) dropListing(s *Session) {
	if s.listing != nil {
		for _, page := range s.listing.pages {
			e.listed -= cap(page)
		}
		s.listing = nil
	}
}
