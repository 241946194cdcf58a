package server

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"

	"beanpole/protocol"
	"beanpole/tube"
)

// A list comes a page at a time, which bounds how long it holds up the loop.
const (
	defaultPage  = 100
	maxPageBytes = 2 << 20
	maxHeldShown = 1000
)

func (s *Server) listJobs(c *conn, cmd *protocol.Command) {
	name, ok := s.existingTube(c, cmd)
	if !ok {
		return
	}
	d, left := &s.document, cmp.Or(cmd.Count, defaultPage)
	from := tube.Cursor{Major: cmd.Cursor[0], Minor: cmd.Cursor[1]}
	for cursor, job := range s.scheduler.Jobs(name, statesOf(cmd)[0], from) {
		d.Entry()
		s.addJob(job)
		d.Cursor([2]uint64{cursor.Major, cursor.Minor})
		if left--; left == 0 {
			break
		}
	}
	s.replyEntries(c)
}

func (s *Server) scanJobs(c *conn, cmd *protocol.Command) {
	d, left := &s.document, cmp.Or(cmd.Count, defaultPage)
	for place, job := range s.scheduler.Scan(cmd.ID) {
		rank := job.Order
		if job.State == tube.Buried {
			rank = uint64(job.At)
		}
		d.Entry()
		d.Number("id", job.ID)
		d.Text("tube", job.Tube)
		d.Literal("state", job.State.String())
		d.Number("pri", uint64(job.Priority))
		d.Number("ttr", uint64(job.TTR))
		d.Number("time-left", s.timeLeft(job))
		d.Number("rank", rank)
		d.Number("place", place)
		if left--; left == 0 {
			break
		}
	}
	s.replyEntries(c)
}

func (s *Server) describeJob(c *conn, cmd *protocol.Command) {
	job := s.scheduler.Describe(cmd.ID)
	if job == nil {
		s.reply(c, protocol.NotFound)
		return
	}
	s.addJob(job)
	s.replyDocument(c)
}

// addJob adds the keys of stats-job, and those that stats-job may not gain.
func (s *Server) addJob(job *tube.Job) {
	s.addJobStats(job)
	d := &s.document
	d.Number("size", uint64(job.Size))
	d.Number("attempts", uint64(job.Attempts))
	if job.State == tube.Reserved {
		d.Number("holder", s.scheduler.Holder(job.ID))
	}
	if job.Origin != "" {
		d.Text("origin", job.Origin)
	}
}

func (s *Server) listConnections(c *conn, cmd *protocol.Command) {
	d, left := &s.document, cmp.Or(cmd.Count, protocol.MaxPage)
	for _, id := range slices.Sorted(maps.Keys(s.conns)) {
		if other := s.conns[id]; id > cmd.ID {
			s.addConnection(other)
			if left--; left == 0 || d.Len() > maxPageBytes {
				break
			}
		}
	}
	s.replyEntries(c)
}

func (s *Server) addConnection(c *conn) {
	d := &s.document
	producer, worker := c.client.Roles()
	held, ids := c.client.Held()
	d.Entry()
	d.Number("id", c.client.ID())
	if c.node != "" {
		d.Text("node", c.node)
	}
	d.Text("address", c.peer.String())
	d.Number("age", wholeSeconds(s.scheduler.Now()-c.opened))
	d.Literal("producer", strconv.FormatBool(producer))
	d.Literal("worker", strconv.FormatBool(worker))
	d.Literal("waiting", strconv.FormatBool(c.client.Waiting()))
	d.Text("using", c.client.Used())
	d.Texts("watching", c.client.Watched())
	d.Number("reserved", uint64(held))
	d.Numbers("jobs", slices.Sorted(first(maxHeldShown, ids)))
}

func first[T any](n int, all iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range all {
			if n--; n < 0 || !yield(item) {
				return
			}
		}
	}
}

// replyEntries answers with the entries that have been added to s.document.
func (s *Server) replyEntries(c *conn) {
	s.document.EndEntries()
	s.replyDocument(c)
}
