package store

import (
	"encoding/json"
	"errors"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/storage/codec"
	"beanpole/wal"
)

// The kinds of record. They differ from a single server's, so that neither log
// can be mistaken for the other. Each record starts with the State, so that a crash
// cannot keep entries without the state that goes with them.
const (
	kindBase    = 64
	kindEntries = 65
)

var errMalformed = errors.New("a record has a valid checksum, but makes no sense")

// State is what raft must remember besides its entries.
type State struct{ Term, Vote, Commit uint64 }

func appendHead(p []byte, kind byte, s State) []byte {
	return codec.AppendNumbers(append(p, kind), s.Term, s.Vote, s.Commit)
}

func appendEntry(p []byte, e *pb.Entry) []byte {
	return codec.AppendBytes(codec.AppendNumbers(p, e.GetIndex(), e.GetTerm(), uint64(e.GetType())), e.Data)
}

// A replay builds up the store's contents from its records.
type replay struct {
	state       State
	base        baseV2
	entries     []*pb.Entry
	lastIndexes map[uint64]uint64
}

func (r *replay) record(record wal.Record) error {
	kind := record.Data[0]
	if kind != kindBase && kind != kindEntries {
		return wal.ErrNewer
	}
	in := codec.NewReader(record.Data[1:])
	r.state = State{in.Number(), in.Number(), in.Number()}
	if kind == kindBase && !in.Failed() {
		return r.readBase(in.Rest())
	}
	for in.Len() > 0 {
		index, term, entryType, data := in.Number(), in.Number(), pb.EntryType(in.Number()), in.Bytes()
		r.addEntry(record.Segment, &pb.Entry{Index: &index, Term: &term, Type: &entryType, Data: slices.Clone(data)})
	}
	if in.Failed() {
		return errMalformed
	}
	return nil
}

func (r *replay) readBase(p []byte) error {
	var head struct{ Format int }
	if json.Unmarshal(p, &head) == nil && head.Format > latestFormat {
		return wal.ErrNewer
	}
	r.base = baseV2{}
	switch err := UnmarshalStrict(p, &r.base); {
	case err != nil || r.base.ID == 0 || r.base.Format != r.base.Meta.format():
		return errMalformed
	case r.base.Reset:
		r.entries = nil
		clear(r.lastIndexes)
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *pb.Entry) bool { return e.GetIndex() <= r.base.Meta.Index })
	return nil
}

// addEntry adds an entry in place of all entries from its index on.
func (r *replay) addEntry(segment uint64, e *pb.Entry) {
	for len(r.entries) > 0 && r.entries[len(r.entries)-1].GetIndex() >= e.GetIndex() {
		r.entries = r.entries[:len(r.entries)-1]
	}
	r.entries = append(r.entries, e)
	r.lastIndexes[segment] = max(r.lastIndexes[segment], e.GetIndex())
}

// check requires the entries to follow the snapshot without a gap, at least up to
// the commit index.
func (r *replay) check() error {
	last := r.base.Meta.Index
	for _, e := range r.entries {
		if last++; e.GetIndex() != last {
			return errors.New("entries are missing from the log")
		}
	}
	if r.state.Commit > last || r.state.Commit < r.base.Meta.Index {
		return errors.New("committed entries are missing from the log")
	}
	return nil
}
