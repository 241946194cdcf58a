package server

import (
	"beanpole/internal/engine"
	"beanpole/protocol"
)

// hasKeysFor reports whether a command can run while the engine is still reading the
// keys of jobs. A put to such a tube waits for them, and nobody else does.
func (c *conn) hasKeysFor(cmd *protocol.Command) bool {
	if cmd.Fault != "" || engine.EffectOf(cmd) != engine.Stores {
		return true
	}
	// Until its earlier inputs are applied, it is not known which tube the put is for.
	return c.pending.inputs == 0 && c.server.engine.ReindexFor(c.session)
}
