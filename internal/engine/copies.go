package engine

import (
	"bytes"

	"beanpole/internal/config/access"
	"beanpole/internal/payload"
	"beanpole/protocol"
)

// A put may go on with another job's story: it is a worker's copy of a job that is reserved,
// or an operator's repetition of one that has finished.

// These bound the search for a job that only its body can tell.
const (
	maxHoldersVisited = 10_000
	maxBodiesCompared = 256
)

func markPutAgain(_ *Engine, s *Session, cmd *protocol.Command) {
	s.told.Again = cmd.ID
	s.reply(protocol.Accepting)
}

// Original returns the reserved job that a session's put is a copy of, or zero if that is in
// doubt. It depends on which bodies are in memory, so the host asks before it submits the
// put, and the answer travels in the command's ID.
func (e *Engine) Original(s *Session, body []byte) uint64 {
	if e.level < ThirdLevel || !e.scheduler.AnyReserved() {
		return 0
	}
	c, isCopy := payload.ReadCopy(body)
	if !isCopy {
		return 0
	}
	class, _ := payload.AppendClass(nil, body)
	hasClass := func(id uint64) bool {
		held, _ := e.bodies.Bytes(id)
		heldClass, _ := payload.AppendClass(nil, held)
		return bytes.Equal(class, heldClass)
	}
	own := heldJobs(nil, s)
	switch {
	case e.scheduler.Holder(c.Original) != 0 && hasClass(c.Original):
		return c.Original
	case c.Original != 0: // it has timed out, or came from another transport
		return 0
	case len(own) == 1 && hasClass(own[0]):
		return own[0]
	case c.Outcome == payload.Failed: // the failure transport has a connection of its own
		return e.onlyOriginal(&c, e.allHeldJobs(), hasClass)
	}
	return e.onlyOriginal(&c, own, hasClass)
}

// heldJobs stops one past maxBodiesCompared.
func heldJobs(ids []uint64, s *Session) []uint64 {
	if s.Held() == 0 {
		return ids
	}
	_, held := s.client.Held()
	for id := range held {
		if ids = append(ids, id); len(ids) > maxBodiesCompared {
			break
		}
	}
	return ids
}

func (e *Engine) allHeldJobs() (ids []uint64) {
	if len(e.sessions.byClient) > maxHoldersVisited {
		return nil
	}
	for s := range e.sessions.after(0) {
		ids = heldJobs(ids, s)
	}
	return ids
}

// onlyOriginal returns the one job that fits a copy. Of two, one may have succeeded.
func (e *Engine) onlyOriginal(c *payload.Copy, ids []uint64, hasClass func(uint64) bool) (only uint64) {
	if len(ids) > maxBodiesCompared {
		return 0
	}
	for _, id := range ids {
		if body, _ := e.bodies.Bytes(id); hasClass(id) && c.IsOf(body) {
			if only != 0 {
				return 0
			}
			only = id
		}
	}
	return only
}

// linkPut follows a put that was marked, or whose ID is that of its Original.
func (e *Engine) linkPut(s *Session, cmd *protocol.Command, id uint64) {
	if s.told.Again != 0 {
		e.history.Link(id, s.told.Again)
		s.told.Again = 0
		return
	}
	name, _ := e.scheduler.Attempt(cmd.ID)
	holder := e.sessions.byClient[e.scheduler.Holder(cmd.ID)]
	if c, isCopy := payload.ReadCopy(cmd.Body); isCopy && holder != nil && s.permit.Allows(access.Consume, name) {
		e.reportHeld(holder, &report{Job: cmd.ID, Tube: name, Outcome: c.Outcome, Text: c.Text()})
		e.history.Link(id, cmd.ID)
	}
}
