package server

import (
	"slices"

	"beanpole/protocol"
	"beanpole/tube"
)

func (s *Server) put(c *conn, cmd *protocol.Command) {
	if id := s.scheduler.Put(c.client, cmd.Priority, cmd.Seconds, cmd.TTR, cmd.Body); id != 0 {
		s.reply(c, protocol.Inserted, id)
		return
	}
	s.refuse(c, forMaxJobs).Str("tube", c.client.Used()).Msg("refusing puts: the tube has its max_jobs")
	s.reply(c, protocol.OutOfMemory)
}

func (s *Server) use(c *conn, cmd *protocol.Command) {
	if name, ok := s.possibleTube(c, cmd.Tube); ok {
		s.scheduler.Use(c.client, name)
		s.listTubeUsed(c, cmd)
	}
}

func (s *Server) reserve(c *conn, cmd *protocol.Command) {
	until := tube.Never
	switch {
	case c.impatient:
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
	name, ok := s.possibleTube(c, cmd.Tube)
	if !ok {
		return
	}
	if c.client.WatchCount() >= maxWatched && !slices.Contains(slices.Collect(c.client.Watched()), name) {
		s.refuse(c, forWatches).Int("limit", maxWatched).Msg("refusing a watch: the client watches too many tubes")
		s.reply(c, protocol.OutOfMemory)
		return
	}
	s.reply(c, protocol.Watching, uint64(s.scheduler.Watch(c.client, name)))
	if c.permit != nil && name == tube.DefaultTube {
		s.setPermit(c, c.permit)
	}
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
