package server

import (
	"context"

	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/protocol"
	"beanpole/tube"
)

// standalone is the driver of a single server. It applies each input at once.
type standalone struct {
	server *Server
	engine *engine.Engine
}

// recover replays the log, if there is one.
func (s *Server) recover(ctx context.Context) error {
	if config := s.journalConfig(); config.Dir != nil {
		if err := s.engine.Recover(s.rules.Policies, func(scheduling tube.Config, store *bodies.Store) (scheduler *tube.Scheduler, err error) {
			s.journal, scheduler, err = journal.Open(ctx, config, s.now, scheduling, store)
			return scheduler, err
		}); err != nil {
			return err
		}
	}
	s.openHistory()
	return s.driver.setRules(s.rules)
}

func (d *standalone) hasRoomForJob(size int, retry bool) bool {
	switch j := d.server.journal; {
	case j == nil:
		return true
	case retry:
		return j.Admission.Retry(size)
	default:
		return j.Admission.Put(size)
	}
}

func (d *standalone) route(*conn, *protocol.Command) bool { return true }

func (d *standalone) submit(_ *conn, in engine.Input) { d.engine.Apply(in) }

func (d *standalone) setRules(set rules.Set) error {
	d.server.makeRoom()
	d.engine.SetRules(set, d.server.wallClock())
	return nil
}

func (d *standalone) submitKeys(batch []engine.JobKeys) {
	s := d.server
	// On a full disk the records would only keep compaction busy, so the next start reads the keys again.
	records := s.journal == nil || s.journal.Admission.HasSpareRoom()
	for i := range batch {
		one := &batch[i]
		if one.Guess && one.Keys.GroupRule != 0 { // a worker must not get the job in the wrong group
			s.setAside(one.Job)
		}
		one.Guess = one.Guess || !records || !s.hasRoomFor(engine.Logs)
		d.engine.SetKeys(batch[i : i+1])
	}
}

func (d *standalone) nextKeys() tube.Time { return 0 }

func (d *standalone) beginPass() {
	s := d.server
	if s.journal != nil {
		s.journal.SetSkew(s.skew)
		d.engine.Bodies().Deliver(s.now)
	}
	d.fireTimers()
	s.forDueRuns(func(run engine.Run, size int) {
		if !s.draining && s.admitPut(nil, size) == "" {
			d.engine.Fire(run)
		}
	})
}

func (d *standalone) fireTimers() {
	const step = 32
	queue := d.engine.Queue()
	for work := &d.server.longWork; work.hasBudget() && queue.NextAlarm() <= queue.Now(); work.spend(step) {
		d.server.makeRoom()
		d.engine.Advance(queue.Now(), step)
	}
}

func (d *standalone) endPass() tube.Time {
	next := min(d.engine.Queue().NextAlarm(), d.server.nextRun())
	if j := d.server.journal; j != nil {
		next = min(next, j.NextCommit(), d.engine.Bodies().NextWork())
	}
	return next
}

func (d *standalone) queueTime() tube.Time { return d.engine.Queue().Now() }
