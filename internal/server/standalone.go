package server

import (
	"context"
	"fmt"

	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// standalone is the driver of a single server. It applies each input at once.
type standalone struct {
	server  *Server
	engine  *engine.Engine
	journal *journal.Journal // nil if jobs are kept in memory only
}

func openStandalone(ctx context.Context, s *Server) (*standalone, error) {
	d := &standalone{server: s, engine: s.engine}
	if config := d.journalConfig(); config.Dir != nil {
		if err := d.engine.Recover(s.rules.Policies, func(scheduling tube.Config) (scheduler *tube.Scheduler, err error) {
			d.journal, scheduler, err = journal.Open(ctx, config, s.now, scheduling)
			return scheduler, err
		}); err != nil {
			return nil, err
		}
	}
	s.journal = d.journal
	d.engine.SetRules(s.rules, s.wallClock())
	return d, nil
}

func (d *standalone) journalConfig() journal.Config {
	config := d.server.config.Journal
	config.Log = d.server.log
	if limit := d.server.config.MaxMemory; limit > 0 { // the cache must leave room for the jobs themselves
		config.BodyCache = min(config.BodyCache, limit/4)
	}
	config.MayRead = d.server.memory.admitRead
	config.Background = func(run func()) {
		go func() {
			run()
			d.server.Wake()
		}()
	}
	return config
}

func (d *standalone) hasRoomForJob(size int, retry bool) bool {
	switch {
	case d.journal == nil:
		return true
	case retry:
		return d.journal.AdmitRetry(size)
	}
	return d.journal.AdmitPut(size)
}

func (d *standalone) hasRoomFor(effect engine.Effect) bool {
	switch {
	case d.journal == nil:
		return true
	case effect == engine.Grows:
		return d.journal.AdmitGrowth()
	}
	return d.journal.AdmitChange()
}

// makeRoom comes before changes that cannot be refused.
func (d *standalone) makeRoom() { d.hasRoomFor(engine.Logs) }

func (d *standalone) submit(_ *conn, in engine.Input) { d.engine.Apply(in) }

func (d *standalone) setRules(set rules.Set) error {
	d.makeRoom()
	d.engine.SetRules(set, d.server.wallClock())
	return nil
}

func (d *standalone) clockRead() { d.engine.Advance(d.server.now, 0) }

func (d *standalone) beginPass() {
	if d.journal != nil {
		d.journal.SetSkew(d.server.skew)
		d.server.deliverBodies()
	}
	d.fireTimers()
	d.server.forDueRuns(func(run engine.Run, size int) {
		if d.server.admitPut(nil, size) == "" {
			d.engine.Fire(run)
		}
	})
}

func (d *standalone) fireTimers() {
	// The records of one step fit in the margin that the journal keeps on a full disk.
	const step = 32
	queue := d.engine.Queue()
	for work := &d.server.longWork; work.hasBudget() && queue.NextAlarm() <= queue.Now(); work.spend(step) {
		d.makeRoom()
		d.engine.Advance(queue.Now(), step)
	}
}

func (d *standalone) syncCanTakeMore() bool { return d.journal != nil && d.journal.SyncHasRoom() }

func (d *standalone) commit() error {
	if d.journal == nil {
		return nil
	}
	if err := d.journal.Commit(); err != nil {
		return fmt.Errorf("stopping, since the log cannot be written: %w", err)
	}
	return nil
}

func (d *standalone) endPass() tube.Time {
	if d.server.canResumeRetry() {
		return 0
	}
	next := min(d.engine.Queue().NextAlarm(), d.server.nextRun())
	if d.journal != nil {
		next = min(next, d.journal.NextCommit())
	}
	return next
}

func (d *standalone) takesClients() bool   { return true }
func (d *standalone) memory() int64        { return 0 }
func (d *standalone) queueTime() tube.Time { return d.engine.Queue().Now() }

func (d *standalone) segment(receipt tube.Receipt) uint64 {
	if d.journal == nil {
		return 0
	}
	return d.journal.Segment(receipt)
}

func (d *standalone) describe() (*journal.Stats, *replica.Status) {
	if d.journal == nil {
		return nil, nil
	}
	return new(d.journal.Stats()), nil
}

func (d *standalone) close() error {
	if d.journal == nil {
		return nil
	}
	return d.journal.Close()
}
