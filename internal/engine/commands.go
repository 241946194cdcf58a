package engine

import (
	"slices"

	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// This file has the handlers of beanstalkd's commands that work on jobs and tubes.

func put(e *Engine, s *Session, cmd *protocol.Command) {
	if e.clusterDrains && (e.legacy.drainsWorkers || !e.FinishesWork(s, cmd, 0)) {
		s.reply(protocol.Draining)
		return
	}
	job := e.newJob(s, cmd)
	if id := e.scheduler.Put(s.client, &job); id != 0 {
		s.puts++
		if cmd.ID != 0 || s.told.Again != 0 {
			e.linkPut(s, cmd, id)
		}
		s.reply(protocol.Inserted, id)
		return
	}
	why := Refusal{Cause: TubeFull, Tube: s.client.Used(), Policy: s.client.Policy(), Group: e.scheduler.FullGroup(s.client, &job)}
	if why.Group != "" {
		why.Cause = GroupFull
	} else if s.client.ExceedsMaxBytes(len(cmd.Body)) {
		why.Cause = TubeFullOfBytes
	}
	s.refuse(why)
}

func (e *Engine) newJob(s *Session, cmd *protocol.Command) tube.NewJob {
	job := tube.NewJob{Priority: cmd.Priority, Delay: cmd.Seconds, TTR: cmd.TTR, Timeout: payload.Timeout(cmd.Body), Body: cmd.Body}
	if rules := e.scheduler.UsedKeyRules(s.client); rules != nil {
		job.Keys = e.keysOf(cmd.Body, rules, s.client)
		e.symptoms.noteKeys(s.client, &job.Keys, e.scheduler.Now())
		e.catchUpKeys(s.client.Used())
	}
	return job
}

func use(e *Engine, s *Session, cmd *protocol.Command) {
	if name, ok := e.possibleTube(s, cmd.Tube); ok {
		e.scheduler.Use(s.client, name)
		listTubeUsed(e, s, cmd)
	}
}

func reserve(e *Engine, s *Session, cmd *protocol.Command) {
	s.forgetDeleted()
	until := tube.Never
	switch {
	case s.noWait:
		until = 0
	case cmd.Verb == protocol.ReserveWithTimeout:
		until = e.scheduler.Now() + tube.Time(cmd.Seconds)*tube.Second
	}
	outcome, job := e.scheduler.Visit(s.client, until)
	e.noteReserve(s, cmd, job)
	e.answerReserve(s, outcome, job)
}

func reserveJob(e *Engine, s *Session, cmd *protocol.Command) {
	e.replyGranted(s, protocol.ReserveJob, e.scheduler.ReserveJob(s.client, cmd.ID))
}

func deleteJob(e *Engine, s *Session, cmd *protocol.Command) {
	if s.origin.Peer.Inside {
		e.keepPauseOfJob(cmd.ID)
	}
	e.noteDelete(s, cmd.ID)
	attempt := e.ending(cmd.ID)
	if s.recent != nil {
		s.replyEnded(protocol.Deleted, attempt, e.deleteRecent(s, cmd.ID))
		return
	}
	s.replyEnded(protocol.Deleted, attempt, e.scheduler.Delete(s.client, cmd.ID))
}

func release(e *Engine, s *Session, cmd *protocol.Command) {
	attempt := e.ending(cmd.ID)
	s.replyEnded(protocol.Released, attempt, e.scheduler.Release(s.client, cmd.ID, cmd.Priority, cmd.Seconds))
}

func bury(e *Engine, s *Session, cmd *protocol.Command) {
	attempt := e.ending(cmd.ID)
	s.replyEnded(protocol.Buried, attempt, e.scheduler.Bury(s.client, cmd.ID, cmd.Priority))
}

func touch(e *Engine, s *Session, cmd *protocol.Command) {
	s.replyIfFound(protocol.Touched, e.scheduler.Touch(s.client, cmd.ID))
}

func watch(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.possibleTube(s, cmd.Tube)
	if !ok {
		return
	}
	if s.client.WatchCount() >= maxWatched && !slices.Contains(slices.Collect(s.client.Watched()), name) {
		s.refuse(Refusal{Cause: TooManyWatches, Limit: maxWatched})
		return
	}
	s.reply(protocol.Watching, uint64(e.scheduler.Watch(s.client, name)))
	if s.permit != nil && name == tube.DefaultTube {
		e.setPermit(s, s.permit) // anyone may watch this tube, but not everyone may reserve from it
	}
}

func ignore(e *Engine, s *Session, cmd *protocol.Command) {
	if n, ok := e.scheduler.Ignore(s.client, e.scheduler.Intern(cmd.Tube)); ok {
		s.reply(protocol.Watching, uint64(n))
	} else {
		s.reply(protocol.NotIgnored)
	}
}

func peek(e *Engine, s *Session, cmd *protocol.Command) {
	e.replyPeeked(s, e.scheduler.Describe(cmd.ID))
}

func peekFirst(state tube.State) handler {
	return func(e *Engine, s *Session, _ *protocol.Command) {
		e.replyPeeked(s, e.scheduler.First(s.client, state))
	}
}

// replyPeeked notes the job for every node, since a peek decides whether a later put is a duplicate.
func (e *Engine) replyPeeked(s *Session, job *tube.Job) {
	switch u := &s.unlogged; {
	case job == nil:
	case u.answering:
		u.Peeked = max(u.Peeked, job.ID)
	default:
		e.scheduler.NotePeek(s.client, job.ID)
	}
	e.replyJob(s, protocol.Peek, job)
}

func kickJob(e *Engine, s *Session, cmd *protocol.Command) {
	s.replyIfFound(protocol.Kicked, e.scheduler.KickJob(cmd.ID))
}

func pauseTube(e *Engine, s *Session, cmd *protocol.Command) {
	s.replyIfFound(protocol.Paused, e.scheduler.Pause(e.scheduler.Intern(cmd.Tube), cmd.Seconds))
}

// quit has nothing to do: its effect has the server disconnect the session.
func quit(*Engine, *Session, *protocol.Command) {}

// existingTube returns the tube that an added command names, which may be absent but still
// known, or answers NOT_FOUND.
func (e *Engine) existingTube(s *Session, cmd *protocol.Command) (name string, ok bool) {
	name = e.scheduler.Intern(cmd.Tube)
	if ok = e.scheduler.Known(name, e.scheduler.Now()); !ok {
		s.reply(protocol.NotFound)
	}
	return name, ok
}

// possibleTube returns the name of a tube that a command may have to create, or
// answers that there are too many tubes.
func (e *Engine) possibleTube(s *Session, given []byte) (name string, ok bool) {
	name = e.scheduler.Intern(given)
	if ok = e.scheduler.TubeCount() < e.maxTubes || e.scheduler.Exists(name); !ok {
		s.refuse(Refusal{Cause: TooManyTubes, Limit: e.maxTubes})
	}
	return name, ok
}
