package server

import (
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// prepare begins or goes on with any long work that a command needs first, and reports
// whether the command can run. Until it can, its connection waits, and no other does.
func (c *conn) prepare(cmd *protocol.Command, effect engine.Effect) (ready bool) {
	if effect == engine.Stores && cmd.Fault == "" {
		return c.preparePut(cmd)
	}
	if effect == engine.Controls {
		return c.control(cmd)
	}
	return c.prepareBody(cmd, effect)
}

func (c *conn) preparePut(cmd *protocol.Command) (ready bool) {
	s := c.server
	// Until its earlier inputs are applied, it is not known which tube the put is for.
	if s.engine.NeedsReindex() && (c.pending.inputs > 0 || !s.engine.ReindexFor(c.session)) {
		return false
	}
	return c.prepareKeys() && (!c.retries() || c.prepareRetry(len(cmd.Body)))
}

// retries reports whether the connection's next put may be a worker's retry. The
// connection is nil for a schedule's put.
func (c *conn) retries() bool { return c != nil && c.server.engine.Retries(c.session, c.pending.puts) }
