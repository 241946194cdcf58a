package engine

import (
	"bytes"
	"slices"

	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// maxStoryText bounds the reports in a story. Beyond it, older events have only their reasons.
const maxStoryText = 256 << 10

func jobStory(e *Engine, s *Session, cmd *protocol.Command) {
	id, key := cmd.ID, bytes.Clone(cmd.Text)
	e.inquire(s, newSelector(cmd, 0), Lookup, func(r *reading) answer {
		d := new(protocol.Document)
		for _, event := range r.shownOfStory(r.story(id, key)) {
			addEvent(d, event)
			if d.Number("job", event.Job.ID); event.From != 0 {
				d.Number("from", event.From)
			}
		}
		if d.Len() == 0 {
			return answerWord(protocol.NotFound)
		}
		return answerEntries(d)
	})
}

// shownOfStory does for each job what sinceLastPut does for one, and censors the events.
func (r *reading) shownOfStory(events []history.Event) (shown []*history.Event) {
	begun, room := map[uint64]bool{}, maxStoryText
	for i := range slices.Backward(events) {
		event := &events[i]
		if begun[event.Job.ID] {
			continue
		}
		if begun[event.Job.ID] = event.Kind == tube.EventPut; !r.censor(event) {
			continue
		}
		if room -= len(event.Reason); room < 0 {
			event.Reason = shortReason(event)
		}
		shown = append(shown, event)
	}
	slices.Reverse(shown)
	return shown
}
