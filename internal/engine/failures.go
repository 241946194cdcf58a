package engine

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"beanpole/internal/payload"
	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// maxFailureGroups bounds the memory of a count. The groups that were seen last are kept.
	maxFailureGroups = 5000
	maxShortReason   = 200 // bytes
)

// A failureKind is what the failures of one group share.
type failureKind struct{ class, reason string }

type failureGroup struct {
	failureKind
	failed, retried uint64
	first, last     tube.Time
	job             uint64 // of the last
	tube            string // likewise
}

func (g *failureGroup) add(other *failureGroup) {
	if g.job == 0 || other.last > g.last {
		g.last, g.job, g.tube = other.last, other.job, other.tube
	}
	g.first = min(cmp.Or(g.first, other.first), other.first)
	g.failed, g.retried = g.failed+other.failed, g.retried+other.retried
}

// A failureTable is the findings of list-failures.
type failureTable struct {
	groups map[failureKind]*failureGroup
	others failureGroup // of the groups beyond the limits
}

func newFailureTable() *failureTable {
	return &failureTable{map[failureKind]*failureGroup{}, failureGroup{failureKind: failureKind{class: otherClasses}}}
}

func listFailures(e *Engine, s *Session, cmd *protocol.Command) {
	c, ok := selectorOf(s, cmd, 0)
	if !ok {
		return
	}
	if err := c.filter.CheckFailures(); err != nil {
		s.reply(protocol.BadFormat + protocol.Reply(" "+err.Error()))
		return
	}
	limit := int(cmp.Or(cmd.Count, defaultPage))
	e.inquire(s, c, Scan, func(r *reading) answer {
		t := newFailureTable()
		query := history.Query{
			Tube: r.mayInspect, Since: c.filter.Earliest(r.now), Failures: c.filter.Value(filter.Outcome) == payload.Failed.String(),
		}
		r.scan(query, func(event *history.Event) bool {
			if (event.Outcome == payload.Failed || event.Outcome == payload.Retried) && matchesEnd(&c.filter, r, event) {
				t.add(event)
			}
			return true
		})
		return answerEntries(t.entries(limit))
	})
}

func (t *failureTable) add(event *history.Event) {
	kind := failureKind{cmp.Or(string(event.Class), noClass), string(shortReason(event))}
	if t.groups[kind] == nil && len(t.groups) < maxFailureGroups {
		t.groups[kind] = &failureGroup{failureKind: kind}
	}
	one := failureGroup{first: event.At, last: event.At, job: event.Job.ID, tube: event.Job.Tube}
	if event.Outcome == payload.Failed {
		one.failed = 1
	} else {
		one.retried = 1
	}
	cmp.Or(t.groups[kind], &t.others).add(&one)
}

// shortReason returns the start of a report's first line.
func shortReason(event *history.Event) []byte {
	reason, _ := splitReason(event)
	if len(reason) <= maxShortReason {
		return reason
	}
	return append(bytes.ToValidUTF8(reason[:maxShortReason], nil), "..."...)
}

// entries has the groups with the most failures for good first, and all beyond the limit as one.
func (t *failureTable) entries(limit int) *protocol.Document {
	groups := slices.SortedFunc(maps.Values(t.groups), func(a, b *failureGroup) int {
		return cmp.Or(cmp.Compare(b.failed, a.failed), cmp.Compare(b.retried, a.retried), cmp.Compare(b.last, a.last), cmp.Compare(b.job, a.job))
	})
	limit = min(limit, len(groups))
	for _, g := range groups[limit:] {
		t.others.add(g)
	}
	if groups = groups[:limit]; t.others.job != 0 {
		groups = append(groups, &t.others)
	}
	d := new(protocol.Document)
	for _, g := range groups {
		d.Entry()
		d.Text("class", g.class)
		d.Text("reason", g.reason)
		d.Number("failed", g.failed)
		d.Number("retried", g.retried)
		d.Text("first", time.Unix(0, int64(g.first)).UTC().Format(time.RFC3339))
		d.Text("last", time.Unix(0, int64(g.last)).UTC().Format(time.RFC3339))
		d.Number("job", g.job)
		d.Text("tube", g.tube)
	}
	return d
}
