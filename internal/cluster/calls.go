package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	opReport   = "report"   // this node's
	opSurvey   = "survey"   // every node's
	opSnapshot = "snapshot" // answered with the file, not a reply
	opAdd      = "add"
	opRemove   = "remove"
	opTransfer = "transfer"

	maxReply = 256 << 10
)

type request struct {
	Op string `json:"op"`
	Peer
	Forwarded bool `json:"forwarded"`
}

type reply struct {
	Refusal string `json:"refusal,omitempty"`
	// Pending says why the request is not done yet. It may be repeated.
	Pending string  `json:"pending,omitempty"`
	Report  *Report `json:"report,omitempty"`
	Survey  *Survey `json:"survey,omitempty"`
}

func refuse(format string, v ...any) reply { return reply{Refusal: fmt.Sprintf(format, v...)} }

// A Survey is the cluster as one node finds it.
type Survey struct {
	From  string     `json:"from"`
	Nodes []Sighting `json:"nodes"`
}

// A Sighting is the result of asking a node for its report.
type Sighting struct {
	Peer
	Report  *Report `json:"report,omitempty"`
	Problem string  `json:"problem,omitempty"`
}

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

func (n *Node) probe(ctx context.Context, p Peer) Sighting {
	ctx, cancel := context.WithTimeout(ctx, n.config.Timing.Probe)
	defer cancel()
	answer, err := ask(ctx, n.config.Transport, p.Address, request{Op: opReport})
	if err != nil && ctx.Err() != nil || err == nil && answer.Report == nil {
		err = errors.New("no answer")
	}
	if err != nil {
		return Sighting{Peer: p, Problem: err.Error()}
	}
	return Sighting{Peer: p, Report: answer.Report}
}

func (n *Node) probeAll(ctx context.Context, peers []Peer) []Sighting {
	all := make([]Sighting, len(peers))
	var probes sync.WaitGroup
	for i, p := range peers {
		if p.Name == n.config.Name {
			all[i] = Sighting{Peer: p, Report: n.report.Load()}
		} else {
			probes.Go(func() { all[i] = n.probe(ctx, p) })
		}
	}
	probes.Wait()
	return all
}

// Answer serves a call from another node, or from an Admin.
func (n *Node) Answer(ctx context.Context, text []byte, w io.Writer) error {
	var r request
	if len(text) > MaxRequest || json.Unmarshal(text, &r) != nil {
		return errors.New("a request makes no sense")
	}
	var answer reply
	switch r.Op {
	case opSnapshot:
		return n.sendSnapshot(w)
	case opReport:
		answer.Report = n.report.Load()
	case opSurvey:
		answer.Survey = n.survey(ctx)
	case opAdd, opRemove, opTransfer:
		answer = n.administer(ctx, r)
	default:
		answer = refuse("this version knows no request %q", r.Op)
	}
	return json.NewEncoder(w).Encode(answer)
}

func (n *Node) sendSnapshot(w io.Writer) error {
	s := n.store.Snapshot()
	if s == nil {
		return errors.New("this node has no snapshot yet")
	}
	defer s.Release()
	_, err := s.WriteTo(w)
	return err
}

func (n *Node) survey(ctx context.Context) *Survey {
	own := n.report.Load()
	peers := append(peersOf(own.Roster), own.Peers...)
	slices.SortFunc(peers, func(a, b Peer) int { return strings.Compare(a.Name, b.Name) })
	survey := &Survey{own.Name, n.probeAll(ctx, peers)}
	for i, s := range survey.Nodes {
		if r := s.Report; r != nil && r.Cluster != 0 && r.Name != s.Name {
			survey.Nodes[i] = Sighting{Peer: s.Peer, Problem: fmt.Sprintf("node %q has its address", r.Name)}
		}
	}
	return survey
}
