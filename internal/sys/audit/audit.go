// Package audit writes the log's lines about administrative changes: one for each,
// which says what was done and by whom. A line takes nothing from a job's body.
package audit

import (
	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
)

// A Line describes one change. Whatever does not apply is left zero.
type Line struct {
	Command string // as on the wire, if it has a form there
	Count   int    // of the jobs that were changed

	Tube, To string
	Group    string // as the operator has named it
	Job      uint64
	Again    uint64 // the finished job that a put repeats
	State    string
	Seconds  *uint32  // of a pause
	On       *bool    // of drain mode
	Filters  []string // their kinds and not their values, which may be parts of bodies

	Connection    uint64 // that has lost a job, or was closed
	Node, Address string // of that connection, or of the node that an order to a cluster is about

	Incomplete string   // why work on many jobs ended early
	Failed     []string // what a reload could not read

	// One of these says who made the change.
	Peer   *access.Peer
	Signal string
}

// Write logs the line. The logger must not be one that drops lines.
func (l Line) Write(log zerolog.Logger) {
	e := log.Info().Str("command", l.Command).Int("count", l.Count)
	for _, field := range [...]struct{ key, value string }{
		{"tube", l.Tube}, {"to", l.To}, {"group", l.Group}, {"state", l.State}, {"node", l.Node}, {"address", l.Address},
		{"incomplete", l.Incomplete}, {"signal", l.Signal},
	} {
		if field.value != "" {
			e.Str(field.key, field.value)
		}
	}
	if l.Job != 0 {
		e.Uint64("job", l.Job)
	}
	if l.Connection != 0 {
		e.Uint64("connection", l.Connection)
	}
	if l.Again != 0 {
		e.Uint64("put_again_of", l.Again)
	}
	if l.Seconds != nil {
		e.Uint32("seconds", *l.Seconds)
	}
	if l.On != nil {
		e.Bool("on", *l.On)
	}
	if len(l.Filters) > 0 {
		e.Strs("filters", l.Filters)
	}
	if len(l.Failed) > 0 {
		e.Strs("failed", l.Failed)
	}
	if l.Peer != nil {
		Identify(e, *l.Peer)
	}
	e.Msg("audit")
}

// Identify adds to any line of the log who a peer is.
func Identify(e *zerolog.Event, p access.Peer) {
	if p.IsHTTPCaller() {
		if e.Stringer("peer", p.Address).Str("via", "http"); p.Name() != "" {
			e.Str("token", p.Name())
		}
	} else if e.Stringer("peer", p); len(p.Names) > 0 {
		e.Strs("certificate", p.Names)
	}
}
