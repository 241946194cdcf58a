package server

import (
	"beanpole/internal/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// A handler is what the server knows of a verb.
type handler struct {
	run    func(*Server, *conn, *protocol.Command) // adds the reply
	effect effect
	guard  guard
}

type effect uint8

const (
	local effect = iota // none on the queue, so other nodes need not run it
	sets                // what needs no room in the log, or like put has asked for its own
	logs
	grows // logs, and may make a job take more room there for good
)

var handlers = [...]handler{
	protocol.Put:                {(*Server).put, sets, onUsed(access.Produce)},
	protocol.Use:                {(*Server).use, sets, anyone},
	protocol.Reserve:            {(*Server).reserve, logs, reserver},
	protocol.ReserveWithTimeout: {(*Server).reserve, logs, reserver},
	protocol.ReserveJob:         {(*Server).reserveJob, logs, onJob(access.Consume)},
	protocol.Delete:             {(*Server).delete, logs, onJob(inspect)},
	protocol.Release:            {(*Server).release, grows, onJob(access.Consume)},
	protocol.Bury:               {(*Server).bury, grows, onJob(access.Consume)},
	protocol.Touch:              {(*Server).touchJob, sets, onJob(access.Consume)},
	protocol.Watch:              {(*Server).watch, sets, watcher},
	protocol.Ignore:             {(*Server).ignore, sets, anyone},
	protocol.Peek:               {(*Server).peek, local, onJob(inspect)},
	protocol.PeekReady:          {peekFirst(tube.Ready), local, onUsed(inspect)},
	protocol.PeekDelayed:        {peekFirst(tube.Delayed), local, onUsed(inspect)},
	protocol.PeekBuried:         {peekFirst(tube.Buried), local, onUsed(inspect)},
	protocol.Kick:               {(*Server).kick, logs, onUsed(access.Administer)},
	protocol.KickJob:            {(*Server).kickJob, logs, onJob(access.Administer)},
	protocol.Stats:              {(*Server).stats, local, anyoneKnown},
	protocol.StatsJob:           {(*Server).statsJob, local, onJob(access.Any)},
	protocol.StatsTube:          {(*Server).statsTube, local, onNamed(access.Any)},
	protocol.ListTubes:          {(*Server).listTubes, local, anyoneKnown},
	protocol.ListTubeUsed:       {(*Server).listTubeUsed, local, anyone},
	protocol.ListTubesWatched:   {(*Server).listTubesWatched, local, anyone},
	protocol.PauseTube:          {(*Server).pauseTube, logs, onNamed(access.Administer)},
	protocol.Quit:               {(*Server).quit, sets, anyone},
	protocol.Help:               {(*Server).help, local, anyone},

	protocol.ListJobs:        {(*Server).listJobs, local, onNamed(inspect)},
	protocol.DescribeJob:     {(*Server).describeJob, local, onJob(access.Any)},
	protocol.DescribeTube:    {(*Server).describeTube, local, onNamed(access.Any)},
	protocol.FlushTube:       {(*Server).flushTube, logs, onNamed(access.Administer)},
	protocol.MoveJob:         {(*Server).moveJob, grows, andDestination(onJob(access.Administer))},
	protocol.MoveJobs:        {(*Server).moveJobs, grows, andDestination(onNamed(access.Administer))},
	protocol.ReturnJob:       {(*Server).returnJob, logs, andDestination(onJob(access.Administer))},
	protocol.ReturnJobs:      {(*Server).returnJobs, logs, administrator},
	protocol.ListConnections: {(*Server).listConnections, local, administrator},
	protocol.ListSchedules:   {(*Server).listSchedules, local, anyoneKnown},
	protocol.Drain:           {(*Server).drain, local, administrator},
	protocol.ScanJobs:        {(*Server).scanJobs, local, administrator},
	protocol.KickJobs:        {(*Server).kickJobs, logs, onNamed(access.Administer)},
}

// take is given each command that a connection sends. It decides what depends
// on this process rather than on the queue.
func (s *Server) take(c *conn, cmd *protocol.Command) {
	switch {
	case cmd.Foreign:
		s.refuse(c, forForeign).Msg("closing a connection that speaks HTTP or another protocol")
		s.finish(c)
		return
	case cmd.Fault == protocol.JobTooBig:
		s.refuse(c, forJobSize).Int("limit", s.config.MaxJobSize).Msg("refusing a put: its body is too large")
	case cmd.Fault != "":
	case cmd.Verb == protocol.Put:
		cmd.Fault = s.refusePut(c, len(cmd.Body))
	case cmd.Verb == protocol.Watch && s.hoards(c):
		cmd.Fault = protocol.OutOfMemory
	}
	if s.tracing {
		s.trace(c, cmd)
	}
	if s.replica != nil {
		s.replica.submitCommand(c, cmd)
	} else {
		s.execute(c, cmd)
	}
}

func (s *Server) execute(c *conn, cmd *protocol.Command) {
	s.commands[cmd.Verb]++
	if cmd.Verb == protocol.Put && cmd.Fault != protocol.JobTooBig {
		s.scheduler.CountProducer(c.client) // as in beanstalkd, even if it is refused
	}
	// Commands that came in one read still happen one after another.
	s.scheduler.Advance(s.scheduler.Now()+1, 0)
	switch h := &handlers[cmd.Verb]; {
	case cmd.Fault != "":
		s.reply(c, cmd.Fault)
	case h.effect == local && c.closed:
	case c.permit != nil && !s.allowed(c, cmd):
		s.reply(c, denied)
	case h.effect == logs && !s.admitChange(), h.effect == grows && !s.admitGrowth():
		s.reply(c, protocol.OutOfMemory)
	default:
		h.run(s, c, cmd)
	}
}

func (s *Server) admitChange() bool { return s.journal == nil || s.journal.AdmitChange() }
func (s *Server) admitGrowth() bool { return s.journal == nil || s.journal.AdmitGrowth() }

// trace logs only what was parsed: a line that is no command may be a body.
func (s *Server) trace(c *conn, cmd *protocol.Command) {
	e := s.log.Trace().Uint64("conn", c.id)
	if cmd.Verb != protocol.None {
		e.Stringer("command", cmd.Verb)
	}
	if cmd.ID != 0 {
		e.Uint64("job", cmd.ID)
	}
	if cmd.Tube != nil {
		e.Bytes("tube", cmd.Tube)
	}
	if cmd.Body != nil {
		e.Int("bytes", len(cmd.Body))
	}
	if cmd.Fault != "" {
		e.Str("refused", string(cmd.Fault))
	}
	e.Msg("command")
}
