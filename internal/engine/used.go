package engine

// Used returns the tube of a connected session's puts.
func (s *Session) Used() string { return s.client.Used() }
