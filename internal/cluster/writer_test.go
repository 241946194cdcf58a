package cluster

import (
	"testing"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/test/crashfs"
)

func TestTheWriterRespondsOnlyOnceAnEntryWouldSurviveAPowerCut(t *testing.T) {
	dir := new(crashfs.Dir)
	s := foundedStore(t, dir)
	defer s.Close()
	var survived uint64
	wr := writer{
		store: s, memory: new(logMemory), budget: new(budget), work: newQueue[write](),
		compact: func() error { return nil },
		respond: func([]*pb.Message) {
			var err error
			if _, survived, err = Replay(dir.PowerCut(1), noop{}); err != nil {
				t.Error(err)
			}
		},
	}
	charged := func() [2]int64 { return [2]int64{wr.memory.unstored.Load(), wr.budget.queued.Load()} }
	entry := &pb.Entry{Index: new(uint64(2)), Term: new(uint64(1)), Data: make([]byte, 2000)}
	wr.add(write{message: &pb.Message{Term: entry.Term, Commit: new(uint64(1)), Entries: []*pb.Entry{entry}, Responses: []*pb.Message{{}}}})
	if got := charged(); min(got[0], got[1]) < 2000 {
		t.Errorf("a waiting entry is charged with %v", got)
	}
	if err := wr.run(wr.work.items); err != nil || survived != 2 || charged() != [2]int64{} {
		t.Errorf("the log reached index %d, and %v is charged (%v)", survived, charged(), err)
	}
}
