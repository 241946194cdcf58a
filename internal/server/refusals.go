package server

import (
	"github.com/rs/zerolog"

	"beanpole/internal/engine"
	"beanpole/internal/sys/audit"
	"beanpole/internal/sys/logging"
)

// A cause is why the server turned a client away.
type cause uint8

const (
	forMemory cause = iota
	forDisk
	forJobSize
	forMaxJobs
	forMaxBytes
	forGroupMaxJobs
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
		"memory", "disk", "job_size", "max_jobs", "max_bytes", "group_max_jobs", "connections", "tubes", "watches", "stalled",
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

// add counts a refusal, and begins its log line. The connection may be nil.
func (r *refusals) add(c *conn, why cause) *zerolog.Event {
	r.counts[why]++
	e := r.logs[why].Warn() //nolint:zerologlint // The caller sends it.
	if c != nil && e.Enabled() {
		audit.Identify(e.Uint64("conn", c.id), c.peer())
	}
	return e
}

// Refused counts and logs a refusal that the engine has decided on.
func (c *conn) Refused(why engine.Refusal) {
	switch r := &c.server.refusals; why.Cause {
	case engine.TubeFull:
		r.add(c, forMaxJobs).Str("tube", why.Tube).Msg("refusing puts: the tube has its max_jobs")
	case engine.TubeFullOfBytes:
		r.add(c, forMaxBytes).Str("tube", why.Tube).Msg("refusing puts: the tube would pass its max_bytes")
	case engine.GroupFull:
		r.add(c, forGroupMaxJobs).Str("tube", why.Tube).Str("group", why.Group).Msg("refusing puts: the group has its group_max_jobs")
	case engine.TooManyTubes:
		r.add(c, forTubes).Int("limit", why.Limit).Msg("refusing new tubes: there are too many")
	case engine.TooManyWatches:
		r.add(c, forWatches).Int("limit", why.Limit).Msg("refusing a watch: the client watches too many tubes")
	case engine.ListTooLong:
		r.add(c, forMemory).Int64("limit", c.server.config.MaxMemory).Msg("refusing a list of tubes: the memory limit is reached")
	case engine.NoRight:
		r.add(c, forAccess).Stringer("command", why.Verb).Str("reason", why.Reason).Msg("denied a command")
	}
}

func (r *refusals) byName() map[string]uint64 {
	counts := map[string]uint64{}
	for c := range causes {
		counts[c.String()] = r.counts[c]
	}
	return counts
}
