package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

const clusterSize = 3

var clustered = section{
	"cluster", "A cluster on one machine",
	"Scenario | Unit | One server with `-f0` | Three nodes | Beside it | With round trips of 1 ms | Beside it",
	[]measurement{{"cluster-costs", clusterCosts}, {"failover", failover}},
}

// withCluster runs a measurement on fresh nodes, of which the first is the leader.
func withCluster(ctx context.Context, l *lab, measure func(nodes []*server) (figures, error)) (figures, error) {
	return withClusterApart(ctx, l, 0, measure)
}

// withClusterApart is withCluster with time added to each round trip between nodes.
func withClusterApart(ctx context.Context, l *lab, roundTrip time.Duration, measure func(nodes []*server) (figures, error)) (figures, error) {
	addresses, err := freeAddresses(3 * clusterSize)
	if err != nil {
		return nil, err
	}
	var peers []string
	for i, address := range addresses[clusterSize : 2*clusterSize] {
		peers = append(peers, fmt.Sprintf("n%d=%s", i, address))
	}
	var nodes []*server
	for i, address := range addresses[:clusterSize] {
		listen := addresses[clusterSize+i]
		if roundTrip > 0 {
			listen = addresses[2*clusterSize+i]
			delay, err := startDelay(addresses[clusterSize+i], listen, roundTrip/2)
			if err != nil {
				return nil, err
			}
			defer delay.Close()
		}
		flags := []string{"--node", fmt.Sprint("n", i), "--peers", strings.Join(peers, ","), "--peer-listen", listen}
		n, err := l.newServer(l.beanpole, address, setup{logged: true, flags: flags})
		if err != nil {
			return nil, err
		}
		defer n.remove()
		n.peerAddress = listen
		if err := n.launch(ctx); err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		if err := n.awaitAnswer(ctx); err != nil {
			return nil, err
		}
	}
	if err := await(ctx, "a leader", func() (bool, error) { return putLeaderFirst(nodes) }); err != nil {
		return nil, err
	}
	err = await(ctx, "the feature level to rise", func() (bool, error) {
		status, err := nodes[0].clusterStatus(ctx)
		return !slices.ContainsFunc(status, func(n nodeStatus) bool { return n.ClusterLevel < n.Level }), err
	})
	if err != nil {
		return nil, err
	}
	return measure(nodes)
}

func putLeaderFirst(nodes []*server) (found bool, err error) {
	for i, n := range nodes {
		stats, err := n.control.Do("stats", protocol.OK)
		if err != nil {
			return false, err
		}
		if bytes.Contains(stats.Body, []byte("\ncluster-role: leader\n")) {
			nodes[0], nodes[i] = n, nodes[0]
			return true, nil
		}
	}
	return false, nil
}

// costLabels name the figures of costs.
var costLabels = []label{
	{text: "One Laravel producer", unit: jobsPerSecond},
	{text: "One Laravel worker with two queues", unit: jobsPerSecond},
	{text: "Entries in the cluster's log for each of those jobs", unit: "entries"},
	{text: "64 connections, spread over the nodes", unit: jobsPerSecond},
	{text: "CPU for each of those jobs, over all nodes", unit: "µs"},
}

// clusterCosts measures one server, a cluster, and a cluster whose nodes are apart, in turn.
func clusterCosts(ctx context.Context, l *lab) (rows []row, err error) {
	measure := func(servers []*server) (figures, error) { return costs(ctx, servers) }
	f, err := l.repeatRounds(func() (figures, error) {
		single, singleErr := with(ctx, l, l.beanpole, synced, func(s *server) (figures, error) { return measure([]*server{s}) })
		near, nearErr := withCluster(ctx, l, measure)
		far, farErr := withClusterApart(ctx, l, time.Millisecond, measure)
		return slices.Concat(single, near, far), errors.Join(singleErr, nearErr, farErr)
	})
	if err != nil {
		return nil, err
	}
	for i, label := range costLabels {
		single, near, far := f[i], f[len(costLabels)+i], f[2*len(costLabels)+i]
		if single == 0 {
			rows = append(rows, row{label.text, label.unit, "", number(near), "", number(far), ""})
		} else {
			rows = append(rows, row{label.text, label.unit, number(single), number(near), ratio(near, single), number(far), ratio(far, single)})
		}
	}
	return rows, nil
}

func costs(ctx context.Context, servers []*server) (figures, error) {
	laravel, err := laravelRound(ctx, servers)
	if err != nil {
		return nil, err
	}
	busy, err := busyRound(ctx, servers)
	return append(laravel, busy...), err
}

// busyRound deals the usual load out to the servers. It gives the jobs a second, and the µs of CPU for each.
func busyRound(ctx context.Context, servers []*server) (figures, error) {
	var dealt atomic.Uint64
	load := usualLoad
	load.Duration = servers[0].duration
	load.Dial = func(ctx context.Context) (net.Conn, error) {
		return servers[dealt.Add(1)%uint64(len(servers))].dial(ctx)
	}
	cpuBefore, jobsBefore, errBefore := spent(servers)
	result, err := bench.Run(ctx, load)
	cpu, jobs, errAfter := spent(servers)
	return figures{result.JobsPerSecond, 1e6 * (cpu - cpuBefore) / (jobs - jobsBefore)}, errors.Join(errBefore, err, errAfter)
}

// spent returns the seconds of CPU that the servers have used together, and the jobs that their queue has had.
func spent(servers []*server) (cpu, jobs float64, err error) {
	for _, s := range servers {
		own, err := s.cpu()
		if err != nil {
			return 0, 0, err
		}
		cpu += own
	}
	stats, err := servers[0].control.Stats("stats")
	return cpu, stats["total-jobs"], err
}

// A nodeStatus is a row of "beanpole cluster status".
type nodeStatus struct {
	Last         float64
	Level        int
	ClusterLevel int `json:"cluster_level"`
}

// clusterStatus returns nothing on a single server.
func (s *server) clusterStatus(ctx context.Context) (nodes []nodeStatus, err error) {
	if s.peerAddress == "" {
		return nil, nil
	}
	text, err := exec.CommandContext(ctx, s.beanpole, "cluster", "status", "--json", "--peer", s.peerAddress).Output()
	if err == nil {
		err = json.Unmarshal(text, &nodes)
	}
	return nodes, err
}

// lastEntry returns the index at which the cluster's log ends.
func (s *server) lastEntry(ctx context.Context) (last float64, err error) {
	nodes, err := s.clusterStatus(ctx)
	for _, n := range nodes {
		last = max(last, n.Last)
	}
	return last, err
}

func failover(ctx context.Context, l *lab) ([]row, error) {
	var outages []float64
	for range l.rounds {
		f, err := withCluster(ctx, l, outage)
		if err != nil {
			return nil, err
		}
		outages = append(outages, f[0])
	}
	return []row{
		{"From the leader's `kill -9` until puts succeed: median round", "ms", "", number(median(outages)), "", "", ""},
		{"The same: worst round", "ms", "", number(slices.Max(outages)), "", "", ""},
	}, nil
}

// outage lasts until each survivor has acknowledged a put, on a connection from
// before the kill. The puts are sent once the leader is gone.
func outage(nodes []*server) (figures, error) {
	start := time.Now()
	nodes[0].kill()
	put, done := bench.AppendPut(nil, 0, body), make(chan error)
	for _, n := range nodes[1:] {
		go func() { done <- n.control.Exchange(put, 1, nil, protocol.Inserted) }()
	}
	var err error
	for range nodes[1:] {
		err = errors.Join(err, <-done)
	}
	return figures{milliseconds(time.Since(start))}, err
}
