package server

import (
	"beanpole/protocol"
	"beanpole/tube"
)

// A closed connection gets no replies. In a cluster, that is most of them.

// replies returns the buffer that a connection's next reply is appended to.
func (s *Server) replies(c *conn) []byte {
	if c.out.buf == nil {
		return s.buffers.take()
	}
	return c.out.buf
}

func (s *Server) reply(c *conn, word protocol.Reply, numbers ...uint64) {
	if !c.closed {
		c.out.buf = word.Append(s.replies(c), numbers...)
	}
}

func (s *Server) replyIfFound(c *conn, word protocol.Reply, found bool) {
	if !found {
		word = protocol.NotFound
	}
	s.reply(c, word)
}

// replyJob answers with a job and its body, or NOT_FOUND for nil.
func (s *Server) replyJob(c *conn, word protocol.Reply, job *tube.Job) {
	if job == nil || c.closed {
		s.reply(c, protocol.NotFound)
		return
	}
	s.reply(c, word, job.ID, uint64(len(job.Body)))
	if job.Shared {
		c.out.share(job.Body)
	} else {
		c.out.buf = append(c.out.buf, job.Body...)
		s.produced += len(job.Body)
	}
	c.out.buf = append(c.out.buf, protocol.CRLF...)
}

// replyDocument answers with what has been added to s.document.
func (s *Server) replyDocument(c *conn) {
	s.produced += s.document.Len()
	c.out.buf = s.document.AppendTo(s.replies(c))
}
