package cluster

import (
	"cmp"
	"time"
)

// Timing holds a node's intervals and timeouts. A field that is zero takes the
// default that its comment gives. All nodes of a cluster need the same values.
type Timing struct {
	// Tick (25 ms) is raft's unit of time. A leader sends a heartbeat every 3 ticks,
	// and a follower stands for election after 20 to 40 ticks of silence.
	Tick time.Duration
	// Live (1 s) is how recently the leader must have heard from a node to let a
	// change of membership or leadership rely on it.
	Live time.Duration
	// CutOff (3 s) is how long a node is without a leader before Status.CutOff is set.
	CutOff time.Duration
	// Absent (5 s) is how long a node is silent before Status.Present leaves it out.
	// It must exceed CutOff and 40 ticks together, so that a node that is cut off
	// has closed its clients before the leader frees their jobs.
	Absent time.Duration
	// Behind (5 s) is how long a committed entry may take to be stored here before
	// Status.Behind is set. The limit is higher in a cluster that commits slowly.
	Behind time.Duration
	// Probe (1.5 s) is how long a node waits for another's report.
	Probe time.Duration
	// Discovery (100 ms) is a joining node's first pause between rounds of probes.
	Discovery time.Duration
	// Retry (1 s) is its longest pause. It is also the pause after a failed download
	// of a snapshot, and between rounds of asking the members for their levels and
	// the sizes of their disks.
	Retry time.Duration
}

func (t Timing) withDefaults() Timing {
	return Timing{
		Tick:      cmp.Or(t.Tick, 25*time.Millisecond),
		Live:      cmp.Or(t.Live, time.Second),
		CutOff:    cmp.Or(t.CutOff, 3*time.Second),
		Absent:    cmp.Or(t.Absent, 5*time.Second),
		Behind:    cmp.Or(t.Behind, 5*time.Second),
		Probe:     cmp.Or(t.Probe, 1500*time.Millisecond),
		Discovery: cmp.Or(t.Discovery, 100*time.Millisecond),
		Retry:     cmp.Or(t.Retry, time.Second),
	}
}
