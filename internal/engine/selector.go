package engine

import (
	"iter"

	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// jobWork is what a look at a job counts as. Such work is counted in bytes of bodies.
const jobWork = 128

// A Selection is what a search or a sweep has beside its place among the jobs. Snapshots
// store it as it is, so the names of its fields are a format.
type Selection struct {
	Verb     protocol.Verb // with Tube and To, all that its guard needs
	Tube, To string
	Filter   string
	Began    tube.Time // ages count up to then
	// Credit is the work that it may still do. A large body makes it negative, and steps
	// do nothing until they have made up for that.
	Credit int
}

// A selector picks jobs by a filter, for searches and sweeps alike.
type selector struct {
	Selection
	filter  filter.Filter
	counted idSet // the jobs of the count that the filter names, while verdicts are made
}

// newSelector returns one that picks every job.
func newSelector(cmd *protocol.Command, now tube.Time) selector {
	return selector{Selection: Selection{Verb: cmd.Verb, Tube: string(cmd.Tube), To: string(cmd.To), Filter: string(cmd.Filter), Began: now}}
}

// selectorOf reads a command's filter, or answers what is wrong with it.
func selectorOf(s *Session, cmd *protocol.Command, now tube.Time) (c selector, ok bool) {
	var err error
	c = newSelector(cmd, now)
	if c.filter, err = filter.Parse(c.Filter); err == nil && cmd.Tube != nil {
		err = c.filter.CheckState(cmd.State)
	}
	if err == nil {
		err = checkCountNames(&c.filter, cmd.Verb)
	}
	if err != nil {
		s.reply(protocol.BadFormat + protocol.Reply(" "+err.Error()))
	}
	return c, err == nil
}

// LaterCondition returns the name of a condition in a command's filter that needs ThirdLevel.
// A faulty filter has none, since every node refuses it.
func LaterCondition(cmd *protocol.Command) (name string, ok bool) {
	f, _ := filter.Parse(string(cmd.Filter))
	return f.NewCondition()
}

// earn adds to the credit, and reports whether there is any.
func (c *Selection) earn(work int) bool {
	c.Credit = min(c.Credit, 0) + work
	return c.Credit > 0
}

// needsVerdicts reports whether the filter asks for what only the client's node may know.
func (c *selector) needsVerdicts() bool { return c.filter.ReadsBody() || c.countName() != "" }

func (c *selector) countName() string { return c.filter.Value(filter.Counted) }

// pick applies the filter to a job, and charges for that. It calls verdict only if it must.
func (c *selector) pick(job *tube.Job, verdict func() tube.Pick) tube.Pick {
	switch c.Credit -= jobWork; {
	case !c.filter.MatchHead(job, c.Began):
		return tube.Skip
	case !c.needsVerdicts():
		return tube.Take
	}
	return verdict()
}

func (c *selector) pickByBody(job *tube.Job, body []byte, level Level) tube.Pick {
	if c.Credit -= len(body); c.filter.MatchBody(job, nil, body, int(level)) {
		return tube.Take
	}
	return tube.Skip
}

// pickLive is pick for a job of the queue. It postpones one whose body must be fetched, and
// takes a damaged body for an empty one.
func (e *Engine) pickLive(c *selector, job *tube.Job) tube.Pick {
	return c.pick(job, func() tube.Pick {
		switch {
		case c.countName() != "" && !c.counted.has(job.ID):
			return tube.Skip
		case !c.filter.ReadsBody():
			return tube.Take
		}
		body, ok := e.bodies.Bytes(job.ID)
		if !ok && e.bodies.Lacks(job.ID) {
			return tube.Postpone
		}
		return c.pickByBody(job, body, e.level)
	})
}

// wanted returns a batch of the jobs that a selector is coming to, and may need the bodies of.
func (e *Engine) wanted(c *selector, next iter.Seq2[tube.Cursor, *tube.Job]) (ids []uint64) {
	work := bodies.BatchBytes
	for _, job := range next {
		if work -= jobWork; e.bodies.Lacks(job.ID) && c.filter.MatchHead(job, c.Began) {
			ids, work = append(ids, job.ID), work-int(job.Size)
		}
		if work <= 0 {
			break
		}
	}
	return ids
}

// reviewFiltering ends a search, or a sweep with a filter, that a new permit does not allow.
func (e *Engine) reviewFiltering(s *Session) {
	var c *Selection
	switch {
	case s.search != nil:
		c = &s.search.Selection
	case s.sweep != nil && s.sweep.isFiltered():
		c = &s.sweep.Selection
	default:
		return
	}
	cmd := protocol.Command{Verb: c.Verb, Tube: []byte(c.Tube)}
	if c.To != "" {
		cmd.To = []byte(c.To)
	}
	if !e.Allows(s, &cmd) {
		e.dropSearch(s)
		s.sweep = nil
		s.reply(Denied)
	}
}
