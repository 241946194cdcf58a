package cluster

import (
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

// save passes raft's request to store something to the writer.
func (l *loop) save(m *pb.Message) {
	w := write{message: m}
	if m.Snapshot != nil {
		w.install = l.fetched.Hold()
		l.setRoster(w.install.Roster)
		l.clearPendingChange()
		l.applier.work.add(batch{restore: w.install.Hold()})
	}
	l.notePendingChange(m.Entries)
	l.memory.unstored.Add(store.Weight(m.Entries))
	l.budget.queued.Add(store.Length(m.Entries))
	l.writes.add(w)
}

// write does all waiting writes with one sync. It runs on the writer's goroutine.
func (l *loop) write(writes []write) error {
	l.writingSince.Store(new(time.Now()))
	var responses []*pb.Message
	var length int64
	for _, w := range writes {
		if err := l.writeOne(w); err != nil {
			return err
		}
		l.memory.unstored.Add(-store.Weight(w.message.GetEntries()))
		responses = append(responses, w.message.GetResponses()...)
		length += store.Length(w.message.GetEntries())
	}
	if err := l.compact(); err != nil {
		return err
	}
	if err := l.store.Sync(); err != nil {
		return err
	}
	l.budget.queued.Add(-length)
	l.writingSince.Store(nil)
	if len(responses) > 0 {
		l.post(l.ctx, func(l *loop) { l.deliver(responses) })
	}
	return nil
}

// compact puts the applier's new snapshot, if it has one, in the place of the log.
func (l *loop) compact() error {
	taken := l.applier.taken.Swap(nil)
	if taken == nil {
		return nil
	}
	defer l.applier.snapshotDone()
	return l.store.Compact(taken, min(l.config.SnapshotFloor/4, l.memory.part(keptEighths)))
}

func (l *loop) writeOne(w write) error {
	if w == (write{}) {
		return nil
	}
	if err := l.awaitRoom(w); err != nil {
		return err
	}
	m := w.message
	if m.GetTerm() != 0 {
		l.store.SetState(store.State{Term: m.GetTerm(), Vote: m.GetVote(), Commit: m.GetCommit()})
	}
	if w.install != nil {
		if err := l.store.Install(w.install); err != nil {
			return err
		}
	}
	if len(m.GetEntries()) > 0 || w.commit {
		return l.store.Append(m.GetEntries())
	}
	return nil
}
