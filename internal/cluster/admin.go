package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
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

// Survey returns what each node says of itself. It needs no majority.
func (a Admin) Survey(ctx context.Context) (*Survey, error) {
	answer, err := ask(ctx, a.Caller, a.Address, requestV1{Op: opSurvey})
	if err == nil && answer.Survey == nil {
		err = errors.New("its answer makes no sense")
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, a.Address, err)
	}
	survey := answer.Survey.survey()
	a.completeLevels(ctx, survey, answer.Survey)
	return survey, nil
}

// completeLevels asks the nodes directly if the survey is from the first release,
// which drops versions and levels from the reports that it relays. The level of
// a node that cannot be reached from here becomes zero.
func (a Admin) completeLevels(ctx context.Context, survey *Survey, relayed *surveyV1) {
	if slices.ContainsFunc(relayed.Nodes, func(p probeV1) bool { return p.Report != nil && p.Report.Level != 0 }) {
		return
	}
	var probes sync.WaitGroup
	for _, p := range survey.Nodes {
		if p.Report == nil || p.Name == survey.From {
			continue
		}
		probes.Go(func() {
			p.Report.Level = 0
			if direct := probe(ctx, a.Caller, p.Peer, Timing{}.withDefaults().Probe).Report; direct != nil && direct.ID == p.Report.ID {
				p.Report.Version, p.Report.Level = direct.Version, direct.Level
			}
		})
	}
	probes.Wait()
}

// Add admits a node that is waiting to join, in place of any of the same name,
// or gives a member a new address.
func (a Admin) Add(ctx context.Context, p Peer) error {
	return a.change(ctx, requestV1{Op: opAdd, peerV1: peerV1(p)})
}

// Remove takes a node out for good.
func (a Admin) Remove(ctx context.Context, name string) error {
	survey, err := a.Survey(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(survey.Nodes, func(s Probe) bool { return s.Name == name }) {
		return fmt.Errorf("the cluster has no node %q", name)
	}
	// A node that is removed stops before it can reply, so another node is asked.
	for _, s := range survey.Nodes {
		if survey.From == name && s.Name != name && s.Report != nil && s.Report.Cluster != 0 {
			a.Address = s.Address
		}
	}
	return a.change(ctx, requestV1{Op: opRemove, peerV1: peerV1{Name: name}})
}

// Transfer makes a node the leader.
func (a Admin) Transfer(ctx context.Context, name string) error {
	return a.change(ctx, requestV1{Op: opTransfer, peerV1: peerV1{Name: name}})
}

func (a Admin) change(ctx context.Context, r requestV1) error {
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
