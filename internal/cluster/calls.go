package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"beanpole/internal/cluster/store"
)

const maxReply = 256 << 10

func refuse(format string, v ...any) reply { return reply{Refusal: fmt.Sprintf(format, v...)} }

func call(ctx context.Context, c Caller, address string, r request) (io.ReadCloser, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return c.Call(ctx, address, text)
}

func ask(ctx context.Context, c Caller, address string, r request) (answer reply, err error) {
	stream, err := call(ctx, c, address, r)
	if err != nil {
		return answer, err
	}
	defer func() { _ = stream.Close() }()
	err = json.NewDecoder(io.LimitReader(stream, maxReply)).Decode(&answer)
	return answer, err
}

// Answer serves a call from another node, or from an Admin.
func (n *Node) Answer(ctx context.Context, text []byte, w io.Writer) error {
	if len(text) > MaxRequest {
		return errors.New("a request is too long")
	}
	var r request
	if err := store.UnmarshalStrict(text, &r); err != nil {
		return json.NewEncoder(w).Encode(refuse("node %s cannot read the request, which may be from a newer version: %v", n.config.Name, err))
	}
	var answer reply
	switch r.Op {
	case opSnapshot:
		return n.sendSnapshot(ctx, w)
	case opBodies:
		return n.sendBodies(r, w)
	case opReport:
		answer.Report = n.report.Load()
	case opProbeNodes:
		answer.Probes = n.probeNodes(ctx)
	case opAdd, opRemove, opTransfer:
		answer = n.administer(ctx, r)
		n.auditOrder(ctx, r, answer)
	default:
		answer = refuse("this version knows no request %q", r.Op)
	}
	return json.NewEncoder(w).Encode(answer)
}
