package server

import (
	"beanpole/internal/cluster/replica"
	"beanpole/internal/engine"
	"beanpole/tube"
)

// readPatience is how long a read waits for the leader before it goes through the log, which
// knows what to do about lost messages and a slow node.
const readPatience = tube.Second / 2

// reads has a node's connections wait until it may answer their reads. One request to the
// leader is under way at a time, and serves all reads that had come before it was made.
type reads struct {
	driver      *clustered
	next, asked readGroup
	// released has the inputs so far that free jobs although no client has had a reply to them.
	released replica.Mark

	// reader is the connection that has its turn because of the permit.
	reader *conn
	permit readPermit
}

type readGroup struct {
	readers []reader
	route   engine.Route // the highest of theirs

	// These are set by the request.
	number    uint64
	term      uint64
	endsAt    tube.Time
	mark      replica.Mark // this node's own inputs, which the reads must see as well
	confirmed bool
	at        tube.Time
}

type reader struct {
	conn    *conn
	backlog int // the bytes that it had sent when the request was made
}

// A readPermit lets a connection's reads be answered, up to a route and as of a time.
type readPermit struct {
	route   engine.Route
	at      tube.Time
	refused bool // the command must go through the log
	once    bool // later commands may have come after the request
}

func (r *reads) await(c *conn, route engine.Route) {
	c.waits = true
	r.next.readers, r.next.route = append(r.next.readers, reader{conn: c}), max(r.next.route, route)
}

func (r *reads) permitFor(c *conn) readPermit {
	if c != r.reader {
		return readPermit{}
	}
	return r.permit
}

// use follows the routing of each command. Only an unbroken run of reads shares a permit.
func (r *reads) use(c *conn, route engine.Route) {
	if c == r.reader && (r.permit.once || route <= engine.AtOnce) {
		r.reader = nil
	}
}

// ask ends a pass. It returns when the next pass is needed.
func (r *reads) ask() (next tube.Time) {
	d, g := r.driver, &r.asked
	if len(g.readers) == 0 {
		if len(r.next.readers) == 0 {
			return tube.Never
		}
		number := g.number + 1
		r.asked, r.next = r.next, readGroup{readers: g.readers}
		g.number, g.term, g.endsAt, g.mark = number, d.replica.Term(), d.server.now+readPatience, r.released
		for i := range g.readers {
			g.readers[i].backlog = len(g.readers[i].conn.in.unused())
		}
		if g.route > engine.ReadsJobs {
			d.logNewsFor(g.route)
			g.mark = d.replica.Mark()
		}
		d.server.config.Cluster.ConfirmRead(func(at int64) { d.Post(func() { r.confirm(number, tube.Time(at)) }) })
	}
	if r.isDecided() {
		return 0
	}
	return g.endsAt
}

func (r *reads) confirm(number uint64, at tube.Time) {
	if g := &r.asked; g.number == number {
		g.confirmed, g.at = true, at
		r.answer()
	}
}

func (r *reads) isGranted() bool { return r.asked.confirmed && r.driver.replica.Passed(r.asked.mark) }

func (r *reads) isDecided() bool {
	g := &r.asked
	return r.isGranted() || g.endsAt <= r.driver.server.now || g.term != r.driver.replica.Term()
}

// answer gives the readers their turns, if it is known which way they go.
func (r *reads) answer() {
	g := &r.asked
	if len(g.readers) == 0 || !r.isDecided() {
		return
	}
	granted := r.isGranted()
	for _, one := range g.readers {
		c := one.conn
		r.reader, r.permit = c, readPermit{route: g.route, at: g.at, refused: !granted, once: len(c.in.unused()) != one.backlog}
		if c.waits = false; !c.closed {
			c.Receive(nil, false)
		}
	}
	clear(g.readers)
	r.reader, g.readers = nil, g.readers[:0]
}
