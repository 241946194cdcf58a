package server

import (
	"beanpole/protocol"
)

// preparePut does a slice of any long work that a put needs first, and reports whether
// the put can run. Until it can, its connection waits, and no other does.
func (c *conn) preparePut(cmd *protocol.Command) (ready bool) {
	s := c.server
	// Until its earlier inputs are applied, it is not known which tube the put is for.
	if s.engine.NeedsReindex() && (c.pending.inputs > 0 || !s.engine.ReindexFor(c.session)) {
		return false
	}
	return !c.retries() || s.driver.prepareRetry(len(cmd.Body))
}

// retries reports whether the connection's next put may be a worker's retry. The
// connection is nil for a schedule's put.
func (c *conn) retries() bool { return c != nil && c.server.engine.Retries(c.session, c.pending.puts) }
