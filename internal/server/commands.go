package server

import (
	"beanpole/protocol"
	"beanpole/tube"
)

// A handler runs one verb, and adds its reply.
type handler struct {
	run func(*Server, *conn, *protocol.Command)
	// changes marks a verb that needs room in the log. A put asks for its own.
	changes bool
}

var handlers = [...]handler{
	protocol.Put:                {run: (*Server).put},
	protocol.Use:                {run: (*Server).use},
	protocol.Reserve:            {run: (*Server).reserve, changes: true},
	protocol.ReserveWithTimeout: {run: (*Server).reserve, changes: true},
	protocol.ReserveJob:         {run: (*Server).reserveJob, changes: true},
	protocol.Delete:             {run: (*Server).delete, changes: true},
	protocol.Release:            {run: (*Server).release, changes: true},
	protocol.Bury:               {run: (*Server).bury, changes: true},
	protocol.Touch:              {run: (*Server).touchJob},
	protocol.Watch:              {run: (*Server).watch},
	protocol.Ignore:             {run: (*Server).ignore},
	protocol.Peek:               {run: (*Server).peek},
	protocol.PeekReady:          {run: peekFirst(tube.Ready)},
	protocol.PeekDelayed:        {run: peekFirst(tube.Delayed)},
	protocol.PeekBuried:         {run: peekFirst(tube.Buried)},
	protocol.Kick:               {run: (*Server).kick, changes: true},
	protocol.KickJob:            {run: (*Server).kickJob, changes: true},
	protocol.Stats:              {run: (*Server).stats},
	protocol.StatsJob:           {run: (*Server).statsJob},
	protocol.StatsTube:          {run: (*Server).statsTube},
	protocol.ListTubes:          {run: (*Server).listTubes},
	protocol.ListTubeUsed:       {run: (*Server).listTubeUsed},
	protocol.ListTubesWatched:   {run: (*Server).listTubesWatched},
	protocol.PauseTube:          {run: (*Server).pauseTube, changes: true},
	protocol.Quit:               {run: (*Server).quit},
	protocol.Help:               {run: (*Server).help},

	protocol.ListJobs:        {run: (*Server).listJobs},
	protocol.DescribeJob:     {run: (*Server).describeJob},
	protocol.DescribeTube:    {run: (*Server).describeTube},
	protocol.FlushTube:       {run: (*Server).flushTube, changes: true},
	protocol.MoveJob:         {run: (*Server).moveJob, changes: true},
	protocol.MoveJobs:        {run: (*Server).moveJobs, changes: true},
	protocol.ReturnJob:       {run: (*Server).returnJob, changes: true},
	protocol.ReturnJobs:      {run: (*Server).returnJobs, changes: true},
	protocol.ListConnections: {run: (*Server).listConnections},
	protocol.ListSchedules:   {run: (*Server).listSchedules},
	protocol.Drain:           {run: (*Server).drain},
}

func (s *Server) execute(c *conn, cmd *protocol.Command) {
	s.commands[cmd.Verb]++
	s.trace(c, cmd)
	if cmd.Verb == protocol.Put && cmd.Fault != protocol.JobTooBig {
		s.scheduler.CountProducer(c.client) // as in beanstalkd, even if it is refused
	}
	// Commands that came in one read still happen one after another.
	s.scheduler.Advance(s.scheduler.Now()+1, 0)
	switch h := &handlers[cmd.Verb]; {
	case cmd.Fault != "":
		s.reply(c, cmd.Fault)
	case h.changes && !s.admitChange():
		s.reply(c, protocol.OutOfMemory)
	default:
		h.run(s, c, cmd)
	}
}

func (s *Server) admitChange() bool { return s.journal == nil || s.journal.AdmitChange() }

// trace logs only what was parsed: a line that is no command may be a body.
func (s *Server) trace(c *conn, cmd *protocol.Command) {
	e := s.log.Trace()
	if !e.Enabled() {
		return
	}
	e.Uint64("conn", c.id)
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

func (s *Server) put(c *conn, cmd *protocol.Command) {
	if refusal := s.refusePut(len(cmd.Body)); refusal != "" {
		s.reply(c, refusal)
	} else if id := s.scheduler.Put(c.client, cmd.Priority, cmd.Seconds, cmd.TTR, cmd.Body); id == 0 {
		s.reply(c, protocol.OutOfMemory)
	} else {
		s.reply(c, protocol.Inserted, id)
	}
}

// refusePut returns the answer to a put that cannot be taken now, if any.
func (s *Server) refusePut(size int) protocol.Reply {
	switch {
	case s.draining:
		return protocol.Draining
	case s.journal != nil && !s.journal.AdmitPut(size):
		return protocol.OutOfMemory
	}
	return ""
}

func (s *Server) use(c *conn, cmd *protocol.Command) {
	s.scheduler.Use(c.client, s.scheduler.Intern(cmd.Tube))
	s.listTubeUsed(c, cmd)
}

func (s *Server) reserve(c *conn, cmd *protocol.Command) {
	until := tube.Never
	switch {
	case c.hungUp:
		until = 0
	case cmd.Verb == protocol.ReserveWithTimeout:
		until = s.scheduler.Now() + tube.Time(cmd.Seconds)*tube.Second
	}
	outcome, job := s.scheduler.Reserve(c.client, until)
	s.answerReserve(c, outcome, job)
}

// endReserve is how the scheduler answers a reserve that had to wait.
func (s *Server) endReserve(client *tube.Client, outcome tube.Outcome, job *tube.Job) {
	c := s.conns[client.ID()]
	s.touch(c)
	s.answerReserve(c, outcome, job)
}

func (s *Server) answerReserve(c *conn, outcome tube.Outcome, job *tube.Job) {
	c.blocked = outcome == tube.Waiting
	switch outcome {
	case tube.Granted:
		s.replyJob(c, protocol.Reserved, job)
	case tube.TimedOut:
		s.reply(c, protocol.TimedOut)
	case tube.DeadlineSoon:
		s.reply(c, protocol.DeadlineSoon)
	case tube.Waiting:
	}
}

func (s *Server) reserveJob(c *conn, cmd *protocol.Command) {
	s.replyJob(c, protocol.Reserved, s.scheduler.ReserveJob(c.client, cmd.ID))
}

func (s *Server) delete(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Deleted, s.scheduler.Delete(c.client, cmd.ID))
}

func (s *Server) release(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Released, s.scheduler.Release(c.client, cmd.ID, cmd.Priority, cmd.Seconds))
}

func (s *Server) bury(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Buried, s.scheduler.Bury(c.client, cmd.ID, cmd.Priority))
}

func (s *Server) touchJob(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Touched, s.scheduler.Touch(c.client, cmd.ID))
}

func (s *Server) watch(c *conn, cmd *protocol.Command) {
	s.reply(c, protocol.Watching, uint64(s.scheduler.Watch(c.client, s.scheduler.Intern(cmd.Tube))))
}

func (s *Server) ignore(c *conn, cmd *protocol.Command) {
	if n, ok := s.scheduler.Ignore(c.client, s.scheduler.Intern(cmd.Tube)); ok {
		s.reply(c, protocol.Watching, uint64(n))
	} else {
		s.reply(c, protocol.NotIgnored)
	}
}

func (s *Server) peek(c *conn, cmd *protocol.Command) {
	s.replyJob(c, protocol.Found, s.scheduler.Peek(cmd.ID))
}

func peekFirst(state tube.State) func(*Server, *conn, *protocol.Command) {
	return func(s *Server, c *conn, _ *protocol.Command) {
		s.replyJob(c, protocol.Found, s.scheduler.PeekFirst(c.client, state))
	}
}

func (s *Server) kickJob(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Kicked, s.scheduler.KickJob(cmd.ID))
}

func (s *Server) pauseTube(c *conn, cmd *protocol.Command) {
	s.replyIfFound(c, protocol.Paused, s.scheduler.Pause(s.scheduler.Intern(cmd.Tube), cmd.Seconds))
}

func (s *Server) quit(c *conn, _ *protocol.Command) { s.finish(c) }
