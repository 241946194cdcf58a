package engine

import (
	"cmp"
	"maps"
	"slices"

	"beanpole/internal/payload"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	maxClasses = 200
	classBytes = 256 + history.MaxClass

	// These rows have the jobs without a class, and those of the classes beyond the limits.
	noClass, otherClasses = "(none)", "(other)"
)

// A classTable is the findings of list-classes. It counts a tube's present jobs by reading
// each, so that puts pay nothing for it, and then goes through the tube's history.
type classTable struct {
	rows     map[string]*classRow
	selector selector
	tube     *pastTube
	hasPast  bool // the tube keeps a history
	// lastAttempt tells that the next outcome was not followed by a retry, since a policy
	// then buried the job or made it a dead letter.
	lastAttempt bool
	name        []byte
}

type classRow struct {
	jobs tube.Counts

	finished, timeouts, buries, deadLetters, expired, flushed uint64

	failed, retried uint64 // as reported, which is what list-failures and the tube count
	unreported      uint64 // attempts without a report, after which the job came back

	attempts    uint64 // that have ended
	waits, runs durations
}

type durations struct {
	seconds float64 // a sum of Times could overflow
	longest tube.Time
}

func (d *durations) add(t tube.Time) {
	d.seconds, d.longest = d.seconds+float64(t)/float64(tube.Second), max(d.longest, t)
}

func listClasses(e *Engine, s *Session, cmd *protocol.Command) {
	c := newSelector(cmd, e.scheduler.Now())
	t := &classTable{rows: map[string]*classRow{}, selector: c, tube: e.pastTube(c.Tube), hasPast: e.scheduler.KeepFinished(c.Tube) > 0}
	s.search = &search{
		selector: c, lastID: e.scheduler.LastID(), step: (*Engine).stepSearch, result: t, findings: t, readsBodies: true,
		states: []tube.State{tube.Reserved, tube.Ready, tube.Delayed, tube.Buried},
	}
}

// reply follows the count of the present jobs.
func (t *classTable) reply(e *Engine, s *Session) {
	if !t.hasPast {
		t.tube.ifFound(t.replyRows)(e, s)
		return
	}
	e.inquire(s, t.selector, Scan, func(r *reading) answer {
		r.scan(history.Query{Tube: t.tube.is}, t.tube.noting(func(event *history.Event) bool {
			t.name = append(t.name[:0], event.Class...)
			t.addOutcome(t.row(), event)
			return true
		}))
		return t.tube.ifFound(t.replyRows)
	})
}

// row returns the row of the class in t.name.
func (t *classTable) row() *classRow {
	switch {
	case len(t.name) == 0:
		t.name = append(t.name, noClass...)
	case len(t.name) > history.MaxClass || len(t.rows) >= maxClasses && t.rows[string(t.name)] == nil:
		t.name = []byte(otherClasses)
	}
	row := t.rows[string(t.name)]
	if row == nil {
		row = new(classRow)
		t.rows[string(t.name)] = row
	}
	return row
}

func (t *classTable) add(e *Engine, _ tube.Cursor, job *tube.Job) (work int) {
	body, _ := e.bodies.Bytes(job.ID)
	t.name, _ = payload.AppendClass(t.name[:0], body)
	t.row().jobs.ByState[job.State]++
	return jobWork + len(body)
}

func (t *classTable) addOutcome(row *classRow, event *history.Event) {
	if event.Held {
		row.attempts++
		row.waits.add(event.Waited)
		row.runs.add(event.Ran)
	}
	switch event.Outcome {
	case payload.Failed:
		row.failed++
	case payload.Retried:
		row.retried++
	default:
	}
	switch event.Kind {
	case tube.EventDelete:
		row.finished++
	case tube.EventFlush:
		row.flushed++
	case tube.EventExpire:
		row.expired++
	case tube.EventDeadLetter:
		row.deadLetters++
	case tube.EventBury:
		row.buries++
	case tube.EventTimeout:
		row.timeouts++
		fallthrough
	default:
		if !t.lastAttempt && event.Outcome == payload.Deleted {
			row.unreported++
		}
	}
	t.lastAttempt = event.Kind == tube.EventDeadLetter || event.Kind == tube.EventBury && !event.Held
}

func (t *classTable) isFull() bool { return false }
func (t *classTable) bytes() int   { return len(t.rows) * classBytes }

func (r *classRow) waiting() int { return r.jobs.ByState[tube.Ready] + r.jobs.ByState[tube.Delayed] }

// replyRows has the longest backlog first, and then the most time spent in workers.
func (t *classTable) replyRows(e *Engine, s *Session) {
	d := &e.document
	for _, name := range slices.SortedFunc(maps.Keys(t.rows), func(a, b string) int {
		x, y := t.rows[a], t.rows[b]
		return cmp.Or(cmp.Compare(y.waiting(), x.waiting()), cmp.Compare(y.runs.seconds, x.runs.seconds), cmp.Compare(a, b))
	}) {
		row := t.rows[name]
		d.Entry()
		d.Text("class", name)
		d.Number("waiting", uint64(row.waiting()))
		for state, count := range row.jobs.ByState {
			d.Number(tube.State(state).String(), uint64(count))
		}
		if t.hasPast {
			row.addPast(d)
		}
	}
	s.replyEntries(d)
}

func (r *classRow) addPast(d *protocol.Document) {
	d.Number("finished", r.finished)
	d.Number("failed", r.failed)
	d.Number("retried", r.retried+r.unreported)
	d.Number("unreported", r.unreported)
	d.Number("dead-lettered", r.deadLetters)
	d.Number("timeouts", r.timeouts)
	d.Number("buries", r.buries)
	d.Number("expired", r.expired)
	d.Number("flushed", r.flushed)
	d.Number("attempts", r.attempts)
	r.waits.addTo(d, "wait", r.attempts)
	r.runs.addTo(d, "run", r.attempts)
}

func (d *durations) addTo(doc *protocol.Document, key string, count uint64) {
	addSeconds(doc, key+"-mean", tube.Time(d.seconds/float64(max(1, count))*float64(tube.Second)))
	addSeconds(doc, key+"-max", d.longest)
}
