package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// The limits on what a Transport carries. An answer may be of any length.
const (
	MaxMessage = MaxProposal + 2*maxBatch
	MaxRequest = 4 << 10
)

const (
	// maxBatch is how many bytes of entries go in a message that has several.
	maxBatch = 1 << 20
	// maxEntries is more entries than fit in a batch, since each takes four bytes or more.
	maxEntries = maxBatch/4 + 1
	// stampLen is the length of the time that an entry's data starts with.
	stampLen = 8
)

// A Transport reaches other nodes. It is used from many goroutines.
type Transport interface {
	// Send has the message passed to Receive on the node at an address. It never
	// blocks, and may lose, delay, repeat and reorder messages. An urgent one is
	// short, and should not wait behind long ones.
	Send(address string, message []byte, urgent bool)
	Caller
}

// A Caller asks nodes questions.
type Caller interface {
	// Call has the request passed to Answer on the node at an address, and returns
	// what that writes. Both fail once the context ends or the other side stalls.
	Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error)
}

// An envelope is a raft message, with what the receiver must know about its sender.
type envelope struct {
	cluster uint64
	commit  uint64 // the sender's, which raft tells only a node that has the entries
	address string // the sender's, for a node too far behind to know it
	*pb.Message
}

const envelopeLen = 8 + 8 + 1

func (e envelope) encode() ([]byte, error) {
	p := make([]byte, 0, envelopeLen+len(e.address)+proto.Size(e.Message))
	p = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(p, e.cluster), e.commit)
	p = append(append(p, byte(len(e.address))), e.address...)
	return proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(p, e.Message)
}

var errMessage = errors.New("a message makes no sense")

func decode(p []byte) (e envelope, err error) {
	if len(p) < envelopeLen || len(p) > MaxMessage || len(p) < envelopeLen+int(p[envelopeLen-1]) {
		return e, errMessage
	}
	end := envelopeLen + int(p[envelopeLen-1])
	e = envelope{binary.LittleEndian.Uint64(p), binary.LittleEndian.Uint64(p[8:]), string(p[envelopeLen:end]), new(pb.Message)}
	if !withinDecodeLimits(p[end:]) || proto.Unmarshal(p[end:], e.Message) != nil {
		return e, errMessage
	}
	if !validMessage(e.Message) {
		return e, fmt.Errorf("%w: %v", errMessage, e.GetType())
	}
	return e, nil
}

// withinDecodeLimits reports whether a message is safe to decode. A run of empty
// entries or of nested messages would take far more memory than it has bytes.
func withinDecodeLimits(p []byte) bool {
	const snapshotField, responsesField, otherFields = 9, 14, 16
	for fields := 0; len(p) > 0; fields++ {
		number, _, n := protowire.ConsumeField(p)
		if n < 0 || fields > maxEntries+otherFields || number == responsesField || number == snapshotField && n > MaxRequest {
			return false
		}
		p = p[n:]
	}
	return true
}

// validMessage checks the things that raft assumes of a message without checking.
func validMessage(m *pb.Message) bool {
	if m.GetFrom() == raft.None || raft.IsLocalMsgTarget(m.GetFrom()) || m.GetFrom() == m.GetTo() {
		return false
	}
	switch m.GetType() {
	case pb.MsgProp:
		for _, e := range m.Entries {
			if e.GetType() != pb.EntryNormal || len(e.Data) < stampLen || len(e.Data) > stampLen+MaxProposal {
				return false
			}
		}
		return len(m.Entries) > 0 && m.GetTerm() == 0
	case pb.MsgApp:
		for i, e := range m.Entries {
			if e.GetIndex() != m.GetIndex()+uint64(i)+1 || e.GetTerm() > m.GetTerm() || !validEntry(e) {
				return false
			}
		}
		return m.GetTerm() > 0
	case pb.MsgReadIndex, pb.MsgReadIndexResp:
		return validReadMessage(m)
	case pb.MsgHeartbeat, pb.MsgHeartbeatResp:
		return validHeartbeat(m)
	case pb.MsgAppResp, pb.MsgVote, pb.MsgVoteResp, pb.MsgPreVote, pb.MsgPreVoteResp, pb.MsgTimeoutNow, pb.MsgSnap:
		return m.GetTerm() > 0 && len(m.Entries) == 0 && (len(m.Context) == 0 || m.GetType() == pb.MsgVote)
	default:
		return false
	}
}

func validEntry(e *pb.Entry) bool {
	if e.GetType() == pb.EntryNormal {
		return len(e.Data) == 0 || len(e.Data) >= stampLen
	}
	_, _, err := decodeChange(e)
	return err == nil
}
