package engine

import (
	"beanpole/internal/payload"
	"beanpole/protocol"
)

// A put may go on with another job's story: it is a worker's copy of the job that it holds,
// or an operator's repetition of one that has finished.

// A Link joins two jobs in one story.
type Link struct {
	From, To uint64
	Tube     string // of To
	Again    bool   // From was put again; otherwise To is its worker's copy
}

func markPutAgain(_ *Engine, s *Session, cmd *protocol.Command) {
	s.told.Again = cmd.ID
	s.reply(protocol.Accepting)
}

// linkPut follows a put that was marked, or whose ID is that of its Original.
func (e *Engine) linkPut(s *Session, cmd *protocol.Command, id uint64) {
	link := Link{From: cmd.ID, To: id, Tube: s.Used()}
	if s.told.Again != 0 {
		link.From, link.Again, s.told.Again = s.told.Again, true, 0
	} else if holder := e.sessions.byClient[e.scheduler.Holder(cmd.ID)]; holder != nil {
		duplicate, _ := payload.ReadCopy(cmd.Body)
		name, _ := e.scheduler.Attempt(cmd.ID)
		e.reportHeld(holder, &Report{Job: cmd.ID, Tube: name, Outcome: duplicate.Outcome, Text: duplicate.Text})
	}
	e.recordLink(s, link)
}
