package engine

// recordReport puts a report in the history. It comes once for an attempt, before or after
// the event that ends it, and the job may be gone.
func (e *Engine) recordReport(*Session, *Report) {}

// recordLink puts a link in the history, where it must be found from either of its jobs.
func (e *Engine) recordLink(*Session, Link) {}
