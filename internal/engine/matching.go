package engine

import (
	"beanpole/internal/payload/filter"
	"beanpole/protocol"
	"beanpole/tube"
)

// The work of matching is counted in bytes of bodies. All nodes must agree on these
// figures, since they decide how far a Step goes.
const (
	// jobWork is what a look at a job counts as, beside its body.
	jobWork = 128
	// stepWork is the share of each SweepStep. A turn, or an entry of a cluster's log,
	// has about 128 of them, and so goes through 1 MiB of bodies or 8,192 jobs.
	stepWork = 8 << 10
)

// A Selection is what a sweep with a filter has beside its place among the jobs. Snapshots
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

func newSelection(cmd *protocol.Command, now tube.Time) Selection {
	return Selection{Verb: cmd.Verb, Tube: string(cmd.Tube), To: string(cmd.To), Filter: string(cmd.Filter), Began: now}
}

// earn adds to the credit, and reports whether there is any.
func (c *Selection) earn(work int) bool {
	c.Credit = min(c.Credit, 0) + work
	return c.Credit > 0
}

// matches applies a selection's filter to a job without its body, and charges for that.
func (e *Engine) matches(c *Selection, f *filter.Filter, job *tube.Job) bool {
	c.Credit -= jobWork
	if !f.MatchHead(job, c.Began) {
		return false
	}
	if !f.ReadsBody() {
		return true
	}
	c.Credit -= int(job.Size)
	return f.MatchBody(e.scheduler.Peek(job.ID).Body, int(e.level))
}

// filterOf reads a command's filter, or answers what is wrong with it.
func filterOf(s *Session, cmd *protocol.Command) (_ filter.Filter, ok bool) {
	f, err := filter.Parse(string(cmd.Filter))
	if err != nil {
		s.reply(protocol.BadFormat + protocol.Reply(" "+err.Error()))
	}
	return f, err == nil
}

// matching gives the command's filter to the sweep that a handler begins.
func matching(begin handler) handler {
	return func(e *Engine, s *Session, cmd *protocol.Command) {
		f, ok := filterOf(s, cmd)
		if !ok {
			return
		}
		if begin(e, s, cmd); s.sweep != nil {
			s.sweep.selection, s.sweep.filter = newSelection(cmd, e.scheduler.Now()), f
		}
	}
}

func (w *sweep) isFiltered() bool { return w.selection.Verb != protocol.None }

// stepPicking is the step of a sweep that must look at each job first.
func (e *Engine) stepPicking(w *sweep, readsBodies bool) (ended bool) {
	if !w.selection.earn(stepWork) {
		return false
	}
	needsBody := func(job *tube.Job) bool {
		return readsBodies && canBeFetched(job) && w.filter.MatchHead(job, w.selection.Began)
	}
	postponed := false
	ended = e.scheduler.StepWhere(&w.Sweep, SweepStep, func(job *tube.Job) (pick tube.Pick, more bool) {
		if postponed = needsBody(job); postponed {
			pick = tube.Postpone
		} else if e.matches(&w.selection, &w.filter, job) {
			pick = tube.Take
		}
		return pick, w.selection.Credit > 0
	})
	if postponed {
		w.wanted = nextWanted(e.scheduler.Upcoming(&w.Sweep), needsBody)
	}
	return ended
}

// reviewFiltering ends a search, or a sweep with a filter, that a new permit does not allow.
func (e *Engine) reviewFiltering(s *Session) {
	var c *Selection
	switch {
	case s.search != nil:
		c = &s.search.selection
	case s.sweep != nil && s.sweep.isFiltered():
		c = &s.sweep.selection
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
