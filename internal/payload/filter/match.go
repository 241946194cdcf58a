package filter

import (
	"bytes"
	"strconv"
	"strings"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// An End is what the history knows of a finished job, beside the job itself and its body.
type End struct {
	At      tube.Time
	Outcome payload.Outcome
	// Stayed tells that only an attempt has ended, after which the job was set aside in the queue.
	Stayed bool
	// The class and the story outlast the body.
	Class, Story, Reason, Client []byte
}

// MatchHead reports whether a job of the queue meets the conditions that need no body. Its
// age counts up to now.
func (f *Filter) MatchHead(job *tube.Job, now tube.Time) bool {
	return f.matchJob(job, now) && f.values[Outcome] == "" &&
		(f.values[State] == "" || f.values[State] == job.State.String()) &&
		(f.values[Since] == "" || now-job.Created <= f.since)
}

// MatchEnd is MatchHead for a finished job.
func (f *Filter) MatchEnd(job *tube.Job, end *End, now tube.Time) bool {
	return f.matchJob(job, now) && (f.values[State] == "" || f.values[State] == stateOf(job, end)) &&
		(f.values[Outcome] == "" || f.outcome == end.Outcome) &&
		(f.values[Since] == "" || now-end.At <= f.since) &&
		(f.story == nil || bytes.EqualFold(f.story, end.Story))
}

func stateOf(job *tube.Job, end *End) string {
	if end == nil || end.Stayed {
		return job.State.String()
	}
	return FinishedState
}

func (f *Filter) matchJob(job *tube.Job, now tube.Time) bool {
	origin, group := f.values[Origin], f.values[Group]
	return (origin == "" || origin == job.Origin || origin == AnyOrigin && job.Origin != "") &&
		(group == "" || group == job.Group) &&
		(f.values[Tube] == "" || f.values[Tube] == job.Tube) &&
		(f.values[OlderThan] == "" || now-job.Created >= f.age) &&
		(f.values[UpToID] == "" || job.ID <= f.lastID) &&
		(f.values[ID] == "" || job.ID == f.id)
}

// ReadsBody reports whether MatchBody could be false.
func (f *Filter) ReadsBody() bool {
	return f.values[Grep] != "" || f.values[Class] != "" || f.wheres != nil || f.story != nil || f.values[Word] != ""
}

// MatchBody reports whether a job meets the other conditions, as they are read at a feature
// level. The end is nil for a job of the queue. Its cost is in proportion to the body's size.
func (f *Filter) MatchBody(job *tube.Job, end *End, body []byte, level int) bool {
	for _, w := range f.wheres {
		if !w.In(body) {
			return false
		}
	}
	return (f.story == nil || end != nil || isOfStory(body, f.story)) &&
		(f.values[Grep] == "" || f.phrase.In(body) || level >= payload.Level && f.rowHasText(job, end, body)) &&
		(f.values[Word] == "" || f.word.isIn(job, end, body)) &&
		(f.values[Class] == "" || f.class.isOfJob(end, body, level))
}

func isOfStory(body, story []byte) bool {
	return bytes.EqualFold(payload.AppendStory(make([]byte, 0, payload.MaxStory), body), story)
}

// rowHasText looks at what a list shows of a job that its body may not spell.
func (f *Filter) rowHasText(job *tube.Job, end *End, body []byte) bool {
	text := f.values[Grep]
	if job.Origin == text || strings.Contains(job.Group, text) && job.Group != payload.NoGroup {
		return true
	}
	if end != nil && (has(end.Reason, text) || has(end.Class, text) || has(end.Client, text) || end.Outcome.String() == text) {
		return true
	}
	if f.acrossTubes && (strings.Contains(job.Tube, text) || strings.Contains(job.Origin, text) ||
		stateOf(job, end) == text || isDecimal(job.ID, text)) {
		return true
	}
	return f.summary != nil && f.summary.In(body)
}

func has(text []byte, part string) bool {
	return len(text) >= len(part) && bytes.Contains(text, []byte(part))
}

func isDecimal(n uint64, text string) bool {
	return text[0] <= '9' && string(strconv.AppendUint(make([]byte, 0, 20), n, 10)) == text
}
