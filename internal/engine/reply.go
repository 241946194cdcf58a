package engine

import (
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// An Output collects the replies to one session. The engine appends a reply to
// the Buffer and hands the result to SetBuffer, so that no reply is copied twice.
// No method may call the engine back.
type Output interface {
	Buffer() []byte
	SetBuffer([]byte)
	// Share adds a large body behind the buffer's bytes. It need not be copied, since
	// nothing will write to it: if it is lent until the store's EndLoans, and otherwise ever.
	Share(job uint64, body []byte, lent bool)
	// Resume tells that a session has become Busy or Dismissed.
	Resume()
	// Refused tells why a command is about to get an error, for logs and metrics.
	Refused(Refusal)
}

// A Refusal is why a well-formed command did not run.
type Refusal struct {
	Cause  Cause
	Limit  int           // for TooManyTubes, TooManyWatches and TooManyPauses
	Size   int           // for JobTooBig
	Tube   string        // for that, and for TubeFull, TubeFullOfBytes and GroupFull
	Policy *tube.Policy  // for those three: the one whose limit was met
	Group  string        // for GroupFull
	Verb   protocol.Verb // for NoRight
	Reason string        // likewise
}

// A Cause is a kind of refusal.
type Cause uint8

// The causes of refusals.
const (
	TubeFull Cause = iota
	TubeFullOfBytes
	GroupFull
	TooManyTubes
	TooManyWatches
	ListTooLong
	NoRight
	JobTooBig
	TooManyPauses
)

// refuse answers a command that has met a limit.
func (s *Session) refuse(why Refusal) {
	if s.out != nil {
		s.out.Refused(why)
	}
	s.reply(protocol.OutOfMemory)
}

func (s *Session) reply(word protocol.Reply, numbers ...uint64) {
	if s.changing != nil {
		s.changing.answered(word, numbers)
	}
	if s.out != nil {
		s.out.SetBuffer(word.Append(s.out.Buffer(), numbers...))
	}
}

func (s *Session) replyIfFound(word protocol.Reply, found bool) {
	if !found {
		word = protocol.NotFound
	}
	s.reply(word)
}

// replyBody answers with a job's id and its body.
func (s *Session) replyBody(word protocol.Reply, id uint64, body bodies.Body) {
	buf := word.Append(s.out.Buffer(), id, uint64(len(body.Bytes)))
	if body.Shared || body.Lent {
		s.out.SetBuffer(buf)
		s.out.Share(id, body.Bytes, body.Lent)
		buf = s.out.Buffer()
	} else {
		buf = append(buf, body.Bytes...)
	}
	s.out.SetBuffer(append(buf, protocol.CRLF...))
}

// replyDocument answers with a document, and empties it. Only commands whose
// effect is Reads make one, so the session has an output.
func (s *Session) replyDocument(d *protocol.Document) { s.out.SetBuffer(d.AppendTo(s.out.Buffer())) }

// replyEntries is replyDocument for a list of entries, which may have none.
func (s *Session) replyEntries(d *protocol.Document) {
	d.EndEntries()
	s.replyDocument(d)
}
