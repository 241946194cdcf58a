package server

import (
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// This file applies the engine's definition of a worker's put to this process's limits. The
// connection is nil for a schedule's put.

// mayUseLastRoom reports whether the connection's next put may take the memory and disk
// that are kept for workers.
func (c *conn) mayUseLastRoom() bool {
	return c != nil && c.session.IsWorkersPut(engine.WhenFull, c.pending.puts)
}

func (c *conn) finishesWork(put *protocol.Command) bool {
	return c.server.engine.FinishesWork(c.session, put, c.pending.puts)
}

// largestBody is the parser's limit. Only some puts may be that large; see checkSize.
func (s *Server) largestBody() uint32 { return uint32(s.config.MaxJobSize + protocol.RoomAboveLimit) }

// checkSize gives a put the fault JobTooBig if it has no right to the room above -z.
func (c *conn) checkSize(put *protocol.Command) {
	size := c.parser.PutSize()
	if size <= c.server.config.MaxJobSize || put.Fault == protocol.BadFormat {
		return
	}
	if put.Fault == protocol.JobTooBig || !c.largePut && !c.finishesWork(put) {
		put.Fault, put.Count = protocol.JobTooBig, uint32(size)
	}
}
