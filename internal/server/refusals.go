package server

import (
	"fmt"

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
	forGroupPauses
	causes
)

func (c cause) String() string {
	return [causes]string{
		"memory", "disk", "job_size", "max_jobs", "max_bytes", "group_max_jobs", "connections", "tubes", "watches", "stalled",
		"access", "handshake", "foreign_protocol", "group_pauses",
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

// A Refusal is why a command got OUT_OF_MEMORY, which is the protocol's word for all limits.
type Refusal struct {
	cause cause
	tube  string // whose policy has the limit, if one has
	limit int64
}

// String names the limit that the command met.
func (r Refusal) String() string {
	switch r.cause {
	case forMaxJobs:
		return fmt.Sprintf("the tube %s has its %s of %d", r.tube, r.cause, r.limit)
	case forMaxBytes:
		return fmt.Sprintf("the tube %s would pass its %s of %d", r.tube, r.cause, r.limit)
	case forGroupMaxJobs:
		return fmt.Sprintf("the job's group in %s has its %s of %d", r.tube, r.cause, r.limit)
	case forMemory, forStalling:
		return fmt.Sprintf("the server is at its --max-memory of %d bytes", r.limit)
	case forTubes:
		return "the server has as many tubes as it allows"
	case forDisk:
		return "the disk is full"
	default:
		return "the server has met its limit for " + r.cause.String()
	}
}

// add is addRefusal for a cause that no policy has a part in.
func (r *refusals) add(c *conn, why cause) *zerolog.Event {
	refusal := Refusal{cause: why}
	if c != nil && (why == forMemory || why == forStalling) {
		refusal.limit = c.server.config.MaxMemory
	}
	return r.addRefusal(c, refusal)
}

// addRefusal counts a refusal, tells it to the connection, and begins its log line. The
// connection may be nil.
func (r *refusals) addRefusal(c *conn, refusal Refusal) *zerolog.Event {
	why := refusal.cause
	r.counts[why]++
	c.tell(refusal)
	e := r.logs[why].Warn() //nolint:zerologlint // The caller sends it.
	if c != nil && e.Enabled() {
		audit.Identify(e.Uint64("conn", c.id), c.peer())
	}
	return e
}

// fitsDisk passes on the driver's verdict, and tells the connection if that is a refusal.
// The connection may be nil.
func (c *conn) fitsDisk(hasRoom bool) bool {
	if !hasRoom {
		c.tell(Refusal{cause: forDisk})
	}
	return hasRoom
}

// Refused counts and logs a refusal that the engine has decided on.
func (c *conn) Refused(why engine.Refusal) {
	r := &c.server.refusals
	byPolicy := func(key cause, limit int64) *zerolog.Event {
		return r.addRefusal(c, Refusal{key, why.Tube, limit}).Str("tube", why.Tube)
	}
	switch why.Cause {
	case engine.TubeFull:
		byPolicy(forMaxJobs, int64(why.Policy.MaxJobs)).Msg("refusing puts: the tube has its max_jobs")
	case engine.TubeFullOfBytes:
		byPolicy(forMaxBytes, why.Policy.MaxBytes).Msg("refusing puts: the tube would pass its max_bytes")
	case engine.GroupFull:
		byPolicy(forGroupMaxJobs, int64(why.Policy.LimitsOfGroup(why.Group).MaxJobs)).Str("group", why.Group).Msg("refusing puts: the group has its group_max_jobs")
	case engine.TooManyTubes:
		r.add(c, forTubes).Int("limit", why.Limit).Msg("refusing new tubes: there are too many")
	case engine.TooManyWatches:
		r.add(c, forWatches).Int("limit", why.Limit).Msg("refusing a watch: the client watches too many tubes")
	case engine.TooManyPauses:
		r.add(c, forGroupPauses).Int("limit", why.Limit).Msg("refusing to pause a group: too many are paused")
	case engine.ListTooLong:
		r.add(c, forMemory).Int64("limit", c.server.config.MaxMemory).Msg("refusing a list of tubes: the memory limit is reached")
	case engine.JobTooBig:
		r.add(c, forJobSize).Str("tube", why.Tube).Int("bytes", why.Size).Int("limit", c.server.config.MaxJobSize).Msg("refusing a put: its body is too large")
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
