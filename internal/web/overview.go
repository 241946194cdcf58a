package web

import (
	"net/http"

	"beanpole/internal/cli/client"
	"beanpole/tube"
)

// This file has the calls about the server as a whole.

type overview struct {
	Version    string `json:"version"`
	Uptime     int64  `json:"uptime"`
	Draining   bool   `json:"draining"` // for either reason
	Stopping   bool   `json:"stopping"`
	ReadOnly   bool   `json:"read_only"` // for this caller
	Token      string `json:"token"`     // the name of the caller's, or empty
	MaxJobSize int    `json:"max_job_size"`
	Memory     int64  `json:"memory"`
	MaxMemory  int64  `json:"max_memory"` // zero for no limit
	LogBytes   *int64 `json:"log_bytes"`  // null without a log
	Node       *node  `json:"node"`       // null outside a cluster

	DiskFree  *int64     `json:"disk_free"`  // null without a data directory
	BodyCache *bodyCache `json:"body_cache"` // null without one
	Damaged   int        `json:"damaged"`    // jobs whose bodies cannot be read

	Addresses []string `json:"addresses"` // for the queue's clients

	Tubes     int `json:"tubes"`
	Schedules int `json:"schedules"`
	Ready     int `json:"ready"`
	Reserved  int `json:"reserved"`
	Delayed   int `json:"delayed"`
	Buried    int `json:"buried"`

	Connections int `json:"connections"`
	Producers   int `json:"producers"`
	Workers     int `json:"workers"`
	Waiting     int `json:"waiting"`
	Idle        int `json:"idle"` // workers that hold no job

	Puts        uint64 `json:"puts"`
	Deletes     uint64 `json:"deletes"`
	Flushed     uint64 `json:"flushed"` // these count in Deletes too
	Timeouts    uint64 `json:"timeouts"`
	Buries      uint64 `json:"buries"`
	Duplicates  uint64 `json:"duplicates"`
	DeadLetters uint64 `json:"dead_letters"`
	Overflows   uint64 `json:"overflows"`
	Expired     uint64 `json:"expired"`
	Failed      uint64 `json:"failed"`
	Retried     uint64 `json:"retried"`

	Refusals map[string]uint64 `json:"refusals"` // by cause
}

type bodyCache struct {
	Bytes  int64  `json:"bytes"`
	Limit  int64  `json:"limit"`
	Absent int    `json:"absent"` // jobs whose bodies are only in the log
	Hits   uint64 `json:"hits"`
	Misses uint64 `json:"misses"`
	Reads  uint64 `json:"reads"`
}

type node struct {
	Name        string `json:"name"`
	Role        string `json:"role"`
	Term        uint64 `json:"term"`
	Leader      string `json:"leader"` // empty if none is known
	Lag         uint64 `json:"lag"`
	Ready       bool   `json:"ready"`
	RulesDiffer bool   `json:"rules_differ"`

	Draining        bool `json:"draining"` // by itself
	ClusterDraining bool `json:"cluster_draining"`

	Missing []string `json:"missing"` // the members that do not answer it
}

func getOverview(r *request) error {
	o, err := r.server.Overview(r.ctx)
	if err != nil {
		return err
	}
	workers, err := r.server.Workers(r.ctx)
	if err != nil {
		return err
	}
	s, by, who := &o.Stats, &o.Stats.Jobs.ByState, callerOf(r.ctx)
	answer := overview{
		Version: o.Version, Uptime: int64(o.Uptime.Seconds()), ReadOnly: who.readOnly, Token: who.peer.Name(),
		Draining: o.Draining || o.ClusterDraining, Stopping: o.Stopping,
		MaxJobSize: o.MaxJobSize, Memory: o.Memory, MaxMemory: o.MaxMemory, DiskFree: o.DiskFree, Tubes: s.Tubes, Schedules: len(o.Schedules),
		Ready: by[tube.Ready], Reserved: by[tube.Reserved], Delayed: by[tube.Delayed], Buried: by[tube.Buried],
		Connections: s.Connections, Producers: s.Producers, Workers: s.Workers, Waiting: s.Waiting, Idle: workers.Idle,
		Puts: s.Puts, Deletes: s.Deletes, Flushed: s.Flushed, Timeouts: s.Timeouts, Buries: s.Buries,
		Duplicates: s.Duplicates, DeadLetters: s.DeadLetters, Overflows: s.Overflows, Expired: s.Expired, Refusals: o.Refusals,
		Failed: s.Failed, Retried: s.Retried,
	}
	for _, address := range r.server.Addresses() {
		text := address.String()
		if address.Network() == "unix" {
			text = "unix:" + text
		}
		answer.Addresses = append(answer.Addresses, text)
	}
	if o.Log != nil {
		answer.LogBytes = &o.Log.Bytes
	}
	if c := o.Bodies; c != nil {
		if answer.Damaged = c.Damaged; c.Limit > 0 {
			answer.BodyCache = &bodyCache{c.Bytes, c.Limit, c.Absent, c.Hits, c.Misses, c.Reads}
		}
	}
	if n := o.Node; n != nil {
		missing, _ := n.Troubled()
		answer.Node = &node{
			Name: n.Name, Role: n.Role, Term: n.Term, Leader: n.LeaderName, Lag: n.Lag, Ready: n.Ready, RulesDiffer: n.RulesDiffer,
			Draining: o.Draining, ClusterDraining: o.ClusterDraining, Missing: append([]string{}, missing...),
		}
	}
	return reply(r, answer)
}

func drain(r *request) error {
	if r.node != "" {
		if own, err := r.nodeName(); err != nil {
			return err
		} else if own != r.node {
			return fail(http.StatusMisdirectedRequest, "the call has not reached node %.64s, so nothing was changed", r.node)
		}
	}
	return ask(r, func(c *client.Session) (map[string]bool, error) {
		on := r.on == "true"
		set := c.Drain
		if r.all == "true" {
			set = c.DrainCluster
		}
		return map[string]bool{"draining": on}, set(on)
	})
}
