package engine

import (
	"cmp"

	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

const (
	// maxQuoting bounds the memory of an endMatcher.
	maxQuoting = 1 << 20
	// attemptsPerRead is the fewest events that are worth a scan of their own.
	attemptsPerRead = 4096
)

// An endMatcher is matchesEnd for finished jobs that come newest first. It looks for a text also
// in the reports on their earlier attempts, which it reads only as far back as these jobs go.
type endMatcher struct {
	selector *selector
	reading  *reading
	quoting  map[uint64]filter.Texts // by job

	// These are of the oldest event that it has read.
	sequence uint64
	at       tube.Time

	read int // how many
}

func (c *selector) endMatcher(r *reading) *endMatcher {
	return &endMatcher{selector: c, reading: r, quoting: map[uint64]filter.Texts{}, at: tube.Never}
}

func (m *endMatcher) matches(end *history.Event) bool {
	_, ok := m.match(end)
	return ok
}

// match also returns what it has taken from earlier attempts.
func (m *endMatcher) match(end *history.Event) (earlier filter.Texts, ok bool) {
	f := &m.selector.filter
	if ok = matchesEnd(f, m.reading, end); ok || !f.SeeksText() || !hadEarlierAttempt(end) {
		return 0, ok
	}
	m.readUntilPut(end)
	earlier = m.quoting[end.Job.ID]
	delete(m.quoting, end.Job.ID)
	return earlier, earlier != 0 && matchesEnd(f.Without(earlier), m.reading, end)
}

// hadEarlierAttempt needs both counts, since each is set back in some cases.
func hadEarlierAttempt(end *history.Event) bool {
	attempts := max(end.Job.Reserves, uint32(end.Job.Attempts))
	return attempts > 1 || attempts == 1 && !end.Held
}

func (m *endMatcher) readUntilPut(end *history.Event) {
	if m.at < end.Job.Created {
		return
	}
	r, c, least := m.reading, m.selector, m.read+attemptsPerRead
	// A dead letter has had its attempts in another tube.
	tubes := func(name string) bool { return name == c.Tube || r.mayInspect(name) }
	m.at = -tube.Never // unless the scan stops before the history's start
	r.scan(history.Query{Tube: tubes, Before: min(cmp.Or(m.sequence, end.Sequence), end.Sequence)}, func(event *history.Event) bool {
		if met := c.filter.TextsIn(event.Reason); met != 0 && !event.Ends() && len(m.quoting) < maxQuoting {
			m.quoting[event.Job.ID] |= met
		}
		if m.read++; m.read < least || event.At >= end.Job.Created {
			return true
		}
		m.sequence, m.at = event.Sequence, event.At
		return false
	})
}
