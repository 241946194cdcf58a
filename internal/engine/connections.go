package engine

import (
	"cmp"
	"slices"
	"strconv"

	"beanpole/protocol"
)

const (
	maxPageBytes = 2 << 20
	maxHeldShown = 1000
	// censusWork is how many connections, tubes and jobs one call of ContinueReply looks at.
	censusWork = 4096
)

// A census is a reply to list-connections. It goes in steps, since an observer of some
// tubes may have to pass over any number of connections to fill its page.
type census struct {
	entries protocol.Document
	after   uint64 // the last client that was looked at
	left    uint32
	charged int // its part of the engine's searchBytes
}

func listConnections(e *Engine, s *Session, cmd *protocol.Command) {
	s.census = &census{after: cmd.ID, left: cmp.Or(cmd.Count, protocol.MaxPage)}
	e.continueCensus(s)
}

func (e *Engine) continueCensus(s *Session) {
	c, work := s.census, 0
	for other := range e.sessions.after(c.after) {
		if c.left == 0 || c.entries.Len() > maxPageBytes {
			break
		}
		if work >= censusWork {
			e.searchBytes, c.charged = e.searchBytes+c.entries.Len()-c.charged, c.entries.Len()
			return
		}
		view, seen := e.viewOf(other, s)
		if seen && !other.Dismissed() {
			addConnection(&c.entries, other, &view)
			c.left--
		}
		c.after, work = other.Client(), work+1+view.tubes+min(other.Held(), maxHeldShown)
	}
	e.dropCensus(s)
	s.replyEntries(&c.entries)
}

func (e *Engine) dropCensus(s *Session) {
	if s.census != nil {
		e.searchBytes -= s.census.charged
		s.census = nil
	}
}

// A connectionView is what one client may know of another.
type connectionView struct {
	age      uint64
	using    string
	watching []string
	tubes    int // that it works on, seen or not
	held     int
	jobs     []uint64 // in order
	heldFor  []uint64 // the seconds since each of those was reserved
	lost     loss
	lostFor  uint64
}

// viewOf leaves out the tubes that the viewer may not oversee, and their jobs. A connection
// of which that leaves nothing is not seen at all.
func (e *Engine) viewOf(s, viewer *Session) (view connectionView, seen bool) {
	seesAll := viewer.permit.AllowsEverywhere(oversee)
	sees := func(name string) bool { return seesAll || viewer.permit.Allows(oversee, name) }
	view.age = wholeSeconds(e.scheduler.Now() - s.opened)
	if sees(s.client.Used()) {
		view.using = s.client.Used()
	}
	for name := range s.client.WorksOn() {
		if view.tubes++; sees(name) {
			view.watching = append(view.watching, name)
		}
	}
	held, ids := s.client.Held()
	looked := 0
	for id := range ids {
		if looked++; looked > maxHeldShown {
			break
		}
		if seesAll || sees(e.scheduler.Describe(id).Tube) {
			view.jobs = append(view.jobs, id)
		}
	}
	slices.Sort(view.jobs)
	for _, id := range view.jobs {
		view.heldFor = append(view.heldFor, wholeSeconds(e.scheduler.HeldFor(id)))
	}
	if view.held = len(view.jobs); seesAll {
		view.held = held
	}
	if s.lost.job != 0 && sees(s.lost.tube) {
		view.lost, view.lostFor = s.lost, wholeSeconds(max(0, e.scheduler.Now()-s.lost.at))
	}
	return view, view.using != "" || len(view.watching)+len(view.jobs) > 0
}

func addConnection(d *protocol.Document, s *Session, view *connectionView) {
	producer, worker := s.client.Roles()
	d.Entry()
	d.Number("id", s.client.ID())
	if s.origin.Node != "" {
		d.Text("node", s.origin.Node)
	}
	d.Text("address", s.origin.Peer.String())
	addIfSet(d, "name", s.told.Name)
	d.Number("age", view.age)
	d.Literal("producer", strconv.FormatBool(producer))
	d.Literal("worker", strconv.FormatBool(worker))
	d.Literal("waiting", strconv.FormatBool(s.client.Waiting()))
	d.Text("using", view.using)
	d.Texts("watching", slices.Values(view.watching))
	d.Number("reserved", uint64(view.held))
	d.Numbers("jobs", view.jobs)
	d.Numbers("held", view.heldFor)
	if s.client.GoesRound() {
		d.Literal("round", "true")
	}
	if view.lost.job != 0 {
		d.Number("lost-job", view.lost.job)
		d.Literal("lost-by", view.lost.cause)
		d.Number("lost-for", view.lostFor)
	}
}
