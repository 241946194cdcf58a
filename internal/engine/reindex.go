package engine

// New policies leave work behind, such as reading the keys of a tube's jobs. That
// work changes no shared state, so each copy of an engine does it at its own pace.

// NeedsReindex reports whether Reindex has work to do.
func (e *Engine) NeedsReindex() bool { return e.scheduler.NeedsReindex() }

// Reindex does a slice of that work.
func (e *Engine) Reindex() { e.scheduler.Reindex() }

// ReindexFor does a slice of the work that the session's next put needs, and reports
// whether all of it is done. A put that is applied earlier gets the same answer,
// but keeps all other clients waiting while it does the rest.
func (e *Engine) ReindexFor(s *Session) bool { return e.scheduler.ReindexFor(s.client) }
