package engine

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"beanpole/internal/payload"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// This file has the commands that look up one job in the history.

var eventNames = [...]string{
	tube.EventPut: "put", tube.EventDuplicate: "put", tube.EventReserve: "reserve", tube.EventRelease: "release",
	tube.EventTimeout: "timeout", tube.EventDisconnect: "disconnect", tube.EventBury: "bury", tube.EventKick: "kick",
	tube.EventMove: "move", tube.EventDeadLetter: "dead-letter", tube.EventExpire: "expire", tube.EventFlush: "flush",
	tube.EventDelete: "delete", tube.EventTakeBack: "taken-back", tube.EventRevoke: "revoke",
}

// lookUp returns a handler that shows a job's latest events.
func lookUp(limit int, show func(*reading, []history.Event) answer) handler {
	return func(e *Engine, s *Session, cmd *protocol.Command) {
		id := cmd.ID
		e.inquire(s, newSelector(cmd, 0), Lookup, func(r *reading) answer {
			events := sinceLastPut(r.timeline(id))
			return show(r, events[max(0, len(events)-limit):])
		})
	}
}

// sinceLastPut leaves out any earlier job with the same id. A log that was restored from a
// backup gives ids out again.
func sinceLastPut(events []history.Event) []history.Event {
	for i := range slices.Backward(events) {
		if events[i].Kind == tube.EventPut {
			return events[i:]
		}
	}
	return events
}

func replyEvents(r *reading, events []history.Event) answer {
	d := new(protocol.Document)
	for i := range events {
		if event := &events[i]; r.censor(event) {
			addEvent(d, event)
		}
	}
	if d.Len() == 0 {
		return answerWord(protocol.NotFound)
	}
	return answerEntries(d)
}

// censor takes from an event whatever concerns a tube that the client may not inspect, and
// reports whether anything is left.
func (r *reading) censor(event *history.Event) bool {
	if !r.mayInspect(event.Job.Tube) {
		event.Job.Tube, event.Reason = "", nil
	}
	if event.To != "" && !r.mayInspect(event.To) {
		event.To = ""
	}
	return event.Job.Tube != "" || event.To != ""
}

func addEvent(d *protocol.Document, event *history.Event) {
	d.Entry()
	d.Literal("event", eventNames[event.Kind])
	addIfSet(d, "tube", event.Job.Tube)
	addIfSet(d, "to", event.To)
	if event.Kind == tube.EventDuplicate {
		d.Literal("duplicate", "true")
	}
	addCircumstances(d, event)
	addTrace(d, event)
}

// addCircumstances adds when an event happened, who caused it, and how its attempt went.
func addCircumstances(d *protocol.Document, event *history.Event) {
	d.Text("time", time.Unix(0, int64(event.At)).UTC().Format("2006-01-02T15:04:05.000000Z"))
	addIfSet(d, "client", event.Client.Name)
	addIfSet(d, "node", event.Client.Node)
	if event.Held {
		addSeconds(d, "waited", event.Waited)
	}
	if event.Held && event.Kind != tube.EventReserve {
		addSeconds(d, "ran", event.Ran)
	}
	if event.Ends() || event.Outcome != payload.Deleted {
		d.Literal("outcome", event.Outcome.String())
	}
	reason, _ := splitReason(event)
	addIfSet(d, "reason", string(reason))
	addIfSet(d, "story", string(event.Story))
}

// addTrace adds what lists leave out of a report.
func addTrace(d *protocol.Document, event *history.Event) {
	_, trace := splitReason(event)
	addIfSet(d, "trace", string(trace))
}

func splitReason(event *history.Event) (firstLine, trace []byte) {
	firstLine, trace, _ = bytes.Cut(event.Reason, []byte("\n"))
	return bytes.TrimSuffix(firstLine, []byte("\r")), trace
}

func addIfSet(d *protocol.Document, key, value string) {
	if value != "" {
		d.Text(key, value)
	}
}

func addSeconds(d *protocol.Document, key string, t tube.Time) {
	d.Literal(key, strconv.FormatFloat(time.Duration(t).Seconds(), 'f', 6, 64))
}

// ifFinished answers NOT_FOUND unless a job's last event has ended it, in a tube that the
// client may inspect.
func ifFinished(show func(*reading, *history.Event) answer) handler {
	return func(e *Engine, s *Session, cmd *protocol.Command) {
		id := cmd.ID
		if e.scheduler.Describe(id) != nil { // a crash may have undone its delete
			s.reply(protocol.NotFound)
			return
		}
		e.inquire(s, newSelector(cmd, 0), Lookup, func(r *reading) answer {
			if end := r.last(id); end != nil && end.Ends() && r.mayInspect(end.Job.Tube) {
				return show(r, end)
			}
			return answerWord(protocol.NotFound)
		})
	}
}

func describeFinished(r *reading, end *history.Event) answer {
	d := new(protocol.Document)
	addFinished(d, end, r.now)
	addTrace(d, end)
	return answerDocument(d)
}

func peekFinished(_ *reading, end *history.Event) answer {
	if !end.HasBody {
		return answerWord(protocol.NotFound)
	}
	return func(_ *Engine, s *Session) { s.replyBody(protocol.Found, end.Job.ID, bodies.Body{Bytes: end.Body}) }
}
