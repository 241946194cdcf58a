package engine

import (
	"strconv"
	"time"

	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// This file has the commands that look up one job in the history.

// eventBytes is about what an event takes while a lookup holds it.
const eventBytes = 512

var eventNames = [...]string{
	tube.EventPut: "put", tube.EventDuplicate: "put", tube.EventReserve: "reserve", tube.EventRelease: "release",
	tube.EventTimeout: "timeout", tube.EventDisconnect: "disconnect", tube.EventBury: "bury", tube.EventKick: "kick",
	tube.EventMove: "move", tube.EventDeadLetter: "dead-letter", tube.EventExpire: "expire", tube.EventFlush: "flush",
	tube.EventDelete: "delete", tube.EventTakeBack: "taken-back",
}

// A lookup is a search for one job's latest events.
type lookup struct {
	timeline *history.Timeline
	answer   func(*Engine, *Session, []history.Event)
}

func lookUp(events int, answer func(*Engine, *Session, []history.Event)) handler {
	return func(e *Engine, s *Session, cmd *protocol.Command) {
		now, _ := e.host.Clock()
		l := &lookup{e.history.Timeline(cmd.ID, events, now), answer}
		s.search = &search{selector: newSelector(cmd, now), step: l.step, result: l, readsHistory: true}
	}
}

func (l *lookup) step(_ *Engine, h *search) bool {
	return l.timeline.Step(h.Credit / jobWork)
}
func (l *lookup) bytes() int                  { return l.timeline.Len() * eventBytes }
func (l *lookup) reply(e *Engine, s *Session) { l.answer(e, s, l.timeline.Events()) }

// replyEvents leaves out whatever concerns a tube that the client may not inspect.
func replyEvents(e *Engine, s *Session, events []history.Event) {
	for i := range events {
		event := &events[i]
		if !s.permit.Allows(inspect, event.Job.Tube) {
			event.Job.Tube = ""
		}
		if event.To != "" && !s.permit.Allows(inspect, event.To) {
			event.To = ""
		}
		if event.Job.Tube != "" || event.To != "" {
			e.addEvent(event)
		}
	}
	if e.document.Len() == 0 {
		s.reply(protocol.NotFound)
		return
	}
	s.replyEntries(&e.document)
}

func (e *Engine) addEvent(event *history.Event) {
	d := &e.document
	d.Entry()
	d.Literal("event", eventNames[event.Kind])
	addIfSet(d, "tube", event.Job.Tube)
	addIfSet(d, "to", event.To)
	if event.Kind == tube.EventDuplicate {
		d.Literal("duplicate", "true")
	}
	e.addCircumstances(d, event)
}

// addCircumstances adds when an event happened, who caused it, and the times of its attempt.
func (e *Engine) addCircumstances(d *protocol.Document, event *history.Event) {
	_, skew := e.host.Clock()
	d.Text("time", time.Unix(0, int64(event.At+skew)).UTC().Format("2006-01-02T15:04:05.000000Z"))
	addIfSet(d, "client", event.Client.Name)
	addIfSet(d, "node", event.Client.Node)
	if event.Held {
		addSeconds(d, "waited", event.Waited)
	}
	if event.Held && event.Kind != tube.EventReserve {
		addSeconds(d, "ran", event.Ran)
	}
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
func ifFinished(answer func(*Engine, *Session, *history.Event)) handler {
	return lookUp(1, func(e *Engine, s *Session, events []history.Event) {
		if len(events) == 0 || !events[0].Ends() || !s.permit.Allows(inspect, events[0].Job.Tube) {
			s.reply(protocol.NotFound)
			return
		}
		answer(e, s, &events[0])
	})
}

func describeFinished(e *Engine, s *Session, end *history.Event) {
	e.addFinished(&e.document, end)
	s.replyDocument(&e.document)
}

func peekFinished(e *Engine, s *Session, end *history.Event) {
	if body, ok := e.history.Body(end); ok {
		s.replyBody(protocol.Found, end.Job.ID, bodies.Body{Bytes: body})
	} else {
		s.reply(protocol.NotFound)
	}
}
