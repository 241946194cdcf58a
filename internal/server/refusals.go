package server

import (
	"github.com/rs/zerolog"

	"beanpole/internal/logging"
)

// A cause is why the server turned a client away.
type cause uint8

const (
	forMemory cause = iota
	forDisk
	forJobSize
	forMaxJobs
	forConnections
	forTubes
	forWatches
	forStalling
	forAccess
	forHandshake
	forForeign
	causes
)

func (c cause) String() string {
	return [causes]string{
		"memory", "disk", "job_size", "max_jobs", "connections", "tubes", "watches", "stalled",
		"access", "handshake", "foreign_protocol",
	}[c]
}

// refusals counts each cause, and keeps it from flooding the log or from
// hiding the others there.
type refusals struct {
	counts [causes]uint64
	logs   [causes]zerolog.Logger
}

func newRefusals(log zerolog.Logger) (r refusals) {
	for c := range causes {
		r.logs[c] = logging.Limited(log, 1)
	}
	r.logs[forAccess] = logging.Limited(log, 100) // each tells of another client or command
	return r
}

// refuse counts a refusal, and begins its log line. The connection may be nil.
func (s *Server) refuse(c *conn, why cause) *zerolog.Event {
	if c != nil && c.link == nil {
		return nil // its own node tells; a nil event does nothing
	}
	s.refusals.counts[why]++
	e := s.refusals.logs[why].Warn() //nolint:zerologlint // The caller sends it.
	if c != nil && e.Enabled() {
		e.Uint64("conn", c.id).Stringer("peer", c.peer)
		if len(c.peer.Names) > 0 {
			e.Strs("certificate", c.peer.Names)
		}
	}
	return e
}

func (r *refusals) byName() map[string]uint64 {
	counts := map[string]uint64{}
	for c := range causes {
		counts[c.String()] = r.counts[c]
	}
	return counts
}
