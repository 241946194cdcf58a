package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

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

func appendNumbers(p []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		p = binary.AppendUvarint(p, n)
	}
	return p
}

func appendHead(p []byte, kind byte, s State) []byte {
	return appendNumbers(append(p, kind), s.Term, s.Vote, s.Commit)
}

func appendEntry(p []byte, e *pb.Entry) []byte {
	return append(appendNumbers(p, e.GetIndex(), e.GetTerm(), uint64(e.GetType()), uint64(len(e.Data))), e.Data...)
}

func cutNumbers(p []byte, numbers ...*uint64) ([]byte, error) {
	for _, number := range numbers {
		var n int
		if *number, n = binary.Uvarint(p); n <= 0 {
			return nil, errMalformed
		}
		p = p[n:]
	}
	return p, nil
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
	p, err := cutNumbers(record.Data[1:], &r.state.Term, &r.state.Vote, &r.state.Commit)
	if err == nil && kind == kindBase {
		return r.readBase(p)
	}
	for err == nil && len(p) > 0 {
		p, err = r.entry(record.Segment, p)
	}
	return err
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

// entry reads one entry, which replaces all entries from its index on.
func (r *replay) entry(segment uint64, p []byte) (rest []byte, err error) {
	var index, term, kind, length uint64
	if p, err = cutNumbers(p, &index, &term, &kind, &length); err != nil || length > uint64(len(p)) {
		return nil, errMalformed
	}
	for len(r.entries) > 0 && r.entries[len(r.entries)-1].GetIndex() >= index {
		r.entries = r.entries[:len(r.entries)-1]
	}
	r.entries = append(r.entries, &pb.Entry{Index: &index, Term: &term, Type: pb.EntryType(kind).Enum(), Data: slices.Clone(p[:length])})
	r.lastIndexes[segment] = max(r.lastIndexes[segment], index)
	return p[length:], nil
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
