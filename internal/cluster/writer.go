package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/cluster/store"
)

// A write is work for the goroutine that owns the store. An empty one only makes it
// look for a snapshot that the applier has taken.
type write struct {
	message *pb.Message     // from raft
	install *store.Snapshot // the one that the message names
	commit  bool            // the commit index must not wait for the next entry
}

// A writer is the state of the goroutine that owns the store.
type writer struct {
	ctx        context.Context
	config     *Config
	store      *store.Store
	memory     *logMemory
	budget     *budget
	goroutines *goroutines
	work       *queue[write]
	compact    func() error        // puts a new snapshot, if there is one, in the place of the log
	respond    func([]*pb.Message) // passes raft's responses on, once the write is synced

	writingSince atomic.Pointer[time.Time] // nil while it is idle
}

// add queues a write, and charges its entries until they are stored. Any goroutine may call it.
func (wr *writer) add(w write) {
	wr.memory.unstored.Add(store.Weight(w.message.GetEntries()))
	wr.budget.queued.Add(store.Length(w.message.GetEntries()))
	wr.work.add(w)
}

// busyFor returns how long the running write has taken. Any goroutine may call it.
func (wr *writer) busyFor() time.Duration {
	if since := wr.writingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// run does all waiting writes with one sync.
func (wr *writer) run(writes []write) error {
	wr.writingSince.Store(new(time.Now()))
	var responses []*pb.Message
	var length int64
	for _, w := range writes {
		if err := wr.writeOne(w); err != nil {
			return err
		}
		wr.memory.unstored.Add(-store.Weight(w.message.GetEntries()))
		responses = append(responses, w.message.GetResponses()...)
		length += store.Length(w.message.GetEntries())
	}
	if err := wr.compact(); err != nil {
		return err
	}
	if err := wr.store.Sync(); err != nil {
		return err
	}
	wr.budget.queued.Add(-length)
	wr.writingSince.Store(nil)
	if len(responses) > 0 {
		wr.respond(responses)
	}
	return nil
}

func (wr *writer) writeOne(w write) error {
	if w == (write{}) {
		return nil
	}
	if err := wr.awaitRoom(w); err != nil {
		return err
	}
	m := w.message
	if m.GetTerm() != 0 {
		wr.store.SetState(store.State{Term: m.GetTerm(), Vote: m.GetVote(), Commit: m.GetCommit()})
	}
	if w.install != nil {
		if err := wr.store.Install(w.install); err != nil {
			return err
		}
	}
	if len(m.GetEntries()) > 0 || w.commit {
		return wr.store.Append(m.GetEntries())
	}
	return nil
}

// awaitRoom returns once a write will fit. Another program can fill a disk whatever
// the budget says. To the others, the node then looks like one with a very slow disk.
func (wr *writer) awaitRoom(w write) error {
	err := wr.store.MakeRoom(w.message.GetEntries())
	if !errors.Is(err, store.ErrFull) {
		return err
	}
	wr.config.Log.Error().Err(err).Msg("pausing this node: its disk is full; it goes on once there is room")
	for errors.Is(err, store.ErrFull) && wr.goroutines.sleep(wr.ctx, heartbeatTicks*wr.config.Timing.Tick) {
		if err = wr.compact(); err == nil { // a new snapshot frees the room of the last one
			err = wr.store.MakeRoom(w.message.GetEntries())
		}
	}
	if err == nil {
		wr.config.Log.Info().Msg("resuming this node: its disk has room again")
	}
	return err
}
