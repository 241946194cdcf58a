package server

import (
	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

// A node answers by itself what changes no job, provided that the connection has no input on
// its way through the log, so that its replies keep their order. This file decides that, and
// when the log learns of it: before the connection's next input, with any other input of this
// node, before a read that could show it, and otherwise after replica.MaxUnlogged.

// unlogged is a connection's part of this.
type unlogged struct {
	answers bool      // its present command is answered without the log
	at      tube.Time // as of this time
	listed  bool      // it is among the driver's news
	hangUp  *engine.Input
}

// news is a connection that is a guest, or that has changed what others can see of it.
type news struct {
	conn  *conn
	logAt tube.Time
}

// route reports whether a command can run, and otherwise has the connection wait.
func (d *clustered) route(c *conn, cmd *protocol.Command) (ready bool) {
	if d.replica.AwaitsLevel() {
		c.waitWhile(d.replica.AwaitsLevel)
		return false
	}
	u, permit := &c.pending.unlogged, d.reads.permitFor(c)
	route := engine.Logged
	if u.at = max(permit.at, d.server.engine.Queue().Now()+1); c.pending.inputs == 0 && !permit.refused && d.replica.MayAnswer() {
		route = d.server.engine.RouteOf(c.session, cmd, u.at)
	}
	if route > engine.AtOnce && u.hangUp != nil { // a long read must know that nobody may be waiting
		route = engine.Logged
	}
	switch {
	case route == engine.Logged:
		d.catchUp(c)
	case route > max(engine.AtOnce, permit.route):
		d.reads.await(c, route)
		return false
	}
	d.reads.use(c, route)
	u.answers = route != engine.Logged
	return true
}

// answer reports whether it has dealt with an input, so that the log does not need it now.
func (d *clustered) answer(c *conn, in engine.Input) bool {
	e, s, u := d.server.engine, c.session, &c.pending.unlogged
	switch {
	case in.Kind == engine.Connect && d.replica.MayAnswer():
		if e.AdmitGuest(s, in.Permit); !c.peer().Inside {
			d.addNews(c)
		}
	case in.Kind == engine.Command && u.answers && in.Command.Fault == "":
		if e.Answer(s, in.Command, u.at); !u.listed && e.HasNews(s) {
			d.addNews(c)
		}
	case in.Kind == engine.HangUp && d.isIdle(c):
		u.hangUp = &engine.Input{Kind: engine.HangUp, Session: s, UnsentFrom: in.UnsentFrom}
	case in.Kind == engine.Disconnect && s.IsGuest():
		e.DropGuest(s)
	case in.Kind == engine.Disconnect && d.isIdle(c) && e.MayLeaveLater(s):
		d.replica.SubmitLeaving(s, d.server.now)
	default:
		return false
	}
	return true
}

// isIdle reports whether a connection holds no job, and has no command under way.
func (d *clustered) isIdle(c *conn) bool {
	s := c.session
	return c.pending.inputs == 0 && s.Held() == 0 && !s.Waiting() && !s.Busy() && d.replica.MayAnswer()
}

func (d *clustered) addNews(c *conn) {
	c.pending.unlogged.listed = true
	d.news = append(d.news, news{c, d.server.now + replica.MaxUnlogged})
}

// catchUp must come before any input of a connection. The others' news goes first, so that
// connections get their ids in the order of their coming.
func (d *clustered) catchUp(c *conn) {
	d.logNews()
	d.logChanges(c)
	if u := &c.pending.unlogged; u.hangUp != nil {
		d.log(c, *u.hangUp)
		u.hangUp = nil
	}
}

func (d *clustered) logNews() {
	for i, n := range d.news {
		if n.conn.pending.unlogged.listed, d.news[i].conn = false, nil; !n.conn.finished {
			d.logChanges(n.conn)
		}
	}
	d.news = d.news[:0]
}

func (d *clustered) logChanges(c *conn) {
	e, s := d.server.engine, c.session
	if s.IsGuest() {
		d.log(c, e.EndGuest(s))
	}
	// Nothing is answered while an input is on its way, and that may be a reserve that waits.
	if e.Level() < engine.ThirdLevel || c.pending.inputs > 0 && !s.HasUnlogged() || s.Waiting() {
		return
	}
	if changes, needed := e.TakeCatchUp(s); needed {
		c.pending.inputs++
		d.replica.SubmitCatchUp(s, &changes)
	}
}

// logNewsFor does that if a read could show any. Statistics count the guests anyway.
func (d *clustered) logNewsFor(route engine.Route) {
	for _, n := range d.news {
		if s := n.conn.session; !n.conn.finished && (d.server.engine.HasNews(s) || route == engine.ListsGuests && s.IsGuest()) {
			d.logNews()
			return
		}
	}
}

// logDueNews returns when to call it again.
func (d *clustered) logDueNews() (next tube.Time) {
	for len(d.news) > 0 {
		switch first := d.news[0]; {
		case first.conn.finished || !first.conn.session.IsGuest() && !d.server.engine.HasNews(first.conn.session):
			first.conn.pending.unlogged.listed, d.news[0].conn, d.news = false, nil, d.news[1:]
		case first.logAt > d.server.now:
			return first.logAt
		default:
			d.logNews()
		}
	}
	return tube.Never
}
