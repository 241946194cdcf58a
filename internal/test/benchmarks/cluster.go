package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

const clusterSize = 3

var clustered = section{"cluster", "A cluster on one machine", "Scenario | Unit | Three nodes | One beanstalkd with `-f0` | Advantage", []measurement{
	clusterThroughput("cluster-spread", "64 connections, spread over the nodes", clusterSize),
	clusterThroughput("cluster-leader", "64 connections, all to the leader", 1),
	{"failover", failover},
}}

// withCluster runs a measurement on fresh nodes, of which the first is the leader.
func withCluster(ctx context.Context, l *lab, measure func(nodes []*server) (figures, error)) (figures, error) {
	addresses, err := freeAddresses(2 * clusterSize)
	if err != nil {
		return nil, err
	}
	var peers []string
	for i, address := range addresses[clusterSize:] {
		peers = append(peers, fmt.Sprintf("n%d=%s", i, address))
	}
	var nodes []*server
	for i, address := range addresses[:clusterSize] {
		flags := []string{"--node", fmt.Sprint("n", i), "--peers", strings.Join(peers, ",")}
		n, err := l.newServer(l.beanpole, address, setup{logged: true, flags: flags})
		if err != nil {
			return nil, err
		}
		defer n.remove()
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

// clusterThroughput deals the connections out to so many of the nodes.
func clusterThroughput(name, text string, serving uint64) measurement {
	return measurement{name, func(ctx context.Context, l *lab) ([]row, error) {
		medians, err := l.alternate(func(side int) (figures, error) {
			if side == 1 {
				return with(ctx, l, l.beanstalkd, synced, func(s *server) (figures, error) { return s.apply(ctx, usualLoad) })
			}
			return withCluster(ctx, l, func(nodes []*server) (figures, error) {
				var dealt atomic.Uint64
				load := usualLoad
				load.Duration = l.duration
				load.Dial = func(ctx context.Context) (net.Conn, error) { return nodes[dealt.Add(1)%serving].dial(ctx) }
				result, err := bench.Run(ctx, load)
				return figures{result.JobsPerSecond}, err
			})
		})
		if err != nil {
			return nil, err
		}
		ours, theirs := medians[0][0], medians[1][0]
		return []row{{text, jobsPerSecond, number(ours), number(theirs), ratio(ours, theirs)}}, nil
	}}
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
		{"From the leader's `kill -9` until puts succeed: median round", "ms", number(median(outages)), "", ""},
		{"The same: worst round", "ms", number(slices.Max(outages)), "", ""},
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
