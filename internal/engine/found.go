package engine

import (
	"strings"

	"beanpole/internal/payload"
	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// maxSummarized is the size of the largest body that a row says more of than its start.
	maxSummarized = 256 << 10
	// summaryWork is what each byte of such a body counts as.
	summaryWork = 16
	// maxShown bounds each text of a row that is the body's or the worker's own.
	maxShown = 1 << 10
)

// A foundPage is the rows of a reply to search-jobs.
type foundPage struct {
	filter  *filter.Filter
	entries protocol.Document
	listed  map[uint64]bool
	left    uint32
	work    int // that it may still take
}

func (p *foundPage) isFull() bool { return p.left == 0 || p.work <= 0 }

// admit begins a job's row, unless the page has one. A job may finish, or move in the table
// of jobs, while a page is made.
func (p *foundPage) admit(id uint64) bool {
	if p.listed[id] {
		return false
	}
	p.listed[id] = true
	p.left--
	p.entries.Entry()
	return true
}

// addLive returns its work. The failure may be nil.
func (p *foundPage) addLive(e *Engine, job *tube.Job, failure *filter.End, body []byte, earlier filter.Texts) (work int) {
	if !p.admit(job.ID) {
		return 0
	}
	d := &p.entries
	e.document, *d = *d, e.document // see page.add
	e.addJob(job)
	e.document, *d = *d, e.document

	event := history.Event{Kind: tube.EventPut, At: job.Created, Story: payload.AppendStory(nil, body)}
	if failure != nil {
		event.At, event.Outcome, event.Reason = failure.At, failure.Outcome, failure.Reason
	}
	now, skew := e.host.Clock()
	event.At += now + skew - e.scheduler.Now()
	addCircumstances(d, &event)
	class, _ := payload.AppendClass(nil, body)
	addShown(d, "class", string(class))
	return p.addBody(body, event.Reason, earlier)
}

func (p *foundPage) addFinished(end *history.Event, now tube.Time, earlier filter.Texts) {
	if p.admit(end.Job.ID) {
		addFinished(&p.entries, end, now)
		p.work -= p.addBody(end.Body, end.Reason, earlier) / historyDiscount
	}
}

func (p *foundPage) addBody(body, reason []byte, earlier filter.Texts) (work int) {
	if len(body) > maxSummarized {
		addShown(&p.entries, "summary", payload.Start(body))
		return entryWork
	}
	addShown(&p.entries, "summary", payload.Outline(body))
	match := p.filter.Explain(body, reason)
	if earlier != 0 {
		match = strings.TrimPrefix(match+", "+p.filter.ExplainAttempt(earlier), ", ")
	}
	addShown(&p.entries, "match", match)
	return entryWork + summaryWork*len(body)
}

func addShown(d *protocol.Document, key, text string) {
	addIfSet(d, key, strings.ToValidUTF8(text[:min(len(text), maxShown)], "\uFFFD"))
}
