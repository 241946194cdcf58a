package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An Admin repeats a request that is pending.
const (
	adminInterval = 100 * time.Millisecond
	adminTimeout  = 10 * time.Second
)

// ErrUnreachable marks an Admin's failure to speak to its node.
var ErrUnreachable = errors.New("cannot reach the node")

// An Admin looks at a cluster and changes it, through any one of its nodes.
type Admin struct {
	Caller  Caller
	Address string
}

// ProbeNodes returns what each node says of itself. It needs no majority.
func (a Admin) ProbeNodes(ctx context.Context) (*Probes, error) {
	answer, err := ask(ctx, a.Caller, a.Address, request{Op: opProbeNodes})
	if err == nil && answer.Probes == nil {
		err = errors.New("its answer makes no sense")
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, a.Address, err)
	}
	return answer.Probes, nil
}

// Add admits a node that is waiting to join, in place of any of the same name,
// or gives a member a new address.
func (a Admin) Add(ctx context.Context, p Peer) error {
	return a.change(ctx, request{Op: opAdd, Peer: p})
}

// Remove takes a node out for good.
func (a Admin) Remove(ctx context.Context, name string) error {
	probes, err := a.ProbeNodes(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(probes.Nodes, func(s Probe) bool { return s.Name == name }) {
		return fmt.Errorf("the cluster has no node %q", name)
	}
	// A node that is removed stops before it can reply, so another node is asked.
	for _, s := range probes.Nodes {
		if probes.From == name && s.Name != name && s.Report != nil && s.Report.Cluster != 0 {
			a.Address = s.Address
		}
	}
	return a.change(ctx, request{Op: opRemove, Peer: Peer{Name: name}})
}

// Transfer makes a node the leader.
func (a Admin) Transfer(ctx context.Context, name string) error {
	return a.change(ctx, request{Op: opTransfer, Peer: Peer{Name: name}})
}

func (a Admin) change(ctx context.Context, r request) error {
	for start := time.Now(); ; {
		switch answer, err := ask(ctx, a.Caller, a.Address, r); {
		case err != nil:
			return fmt.Errorf("%w at %s: %w", ErrUnreachable, a.Address, err)
		case answer.Refusal != "":
			return errors.New(answer.Refusal)
		case answer.Pending == "":
			return nil
		case time.Since(start) > adminTimeout || !sleep(ctx, adminInterval):
			return errors.New("gave up waiting: " + answer.Pending)
		}
	}
}
