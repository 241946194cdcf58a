package web

import (
	"maps"
	"time"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/tube"
)

type tubeRow struct {
	client.Tube
	Workers int      `json:"workers"`
	Lost    int      `json:"lost,omitempty"`  // workers that have been silent since they lost one of its jobs
	Trend   []int    `json:"trend,omitempty"` // ready jobs, at the latest samples
	Pools   []string `json:"pools,omitempty"` // that it is in
	Pool    *poolRow `json:"pool,omitempty"`
	History *pastRow `json:"history,omitempty"`
}

type poolRow struct {
	Tubes   []string `json:"tubes"`
	Weights []int    `json:"weights,omitempty"`

	// These count the jobs of all members.
	Ready    int `json:"ready"`
	Reserved int `json:"reserved"`
	Delayed  int `json:"delayed"`
	Buried   int `json:"buried"`

	// A list of tubes leaves these out.
	Members     []tubeRow `json:"members,omitempty"`
	MemberCount int       `json:"member_count,omitempty"`
}

type pastRow struct {
	Finished uint64    `json:"finished"`
	Failures uint64    `json:"failures"`
	Last     time.Time `json:"last"`
}

// tubeFacts are what a row needs beside the tube itself.
type tubeFacts struct {
	site    *Site
	workers engine.WorkerCounts
	past    map[string]server.PastTube
}

func (r *request) tubeFacts() (tubeFacts, error) {
	past := r.server.PastTubes()
	workers, err := r.server.Workers(r.ctx)
	return tubeFacts{r.site, workers, past}, err
}

// workersOf leaves out the connections that watch the default tube only because all begin so.
func (f tubeFacts) workersOf(t *server.Tube) int {
	if t.Name == tube.DefaultTube {
		return f.workers.OfDefault + t.ThroughPools
	}
	return t.Watching
}

func (f tubeFacts) row(t *server.Tube) tubeRow {
	row := tubeRow{Tube: ownFigures(t), Workers: f.workersOf(t), Lost: f.workers.Lost[t.Name], Trend: f.site.trend(t.Name), Pools: t.Pools}
	if p := t.Pool; p != nil {
		jobs := &p.Jobs.ByState
		row.Pool = &poolRow{
			Tubes: p.Tubes, Weights: p.Weights,
			Ready: jobs[tube.Ready], Reserved: jobs[tube.Reserved], Delayed: jobs[tube.Delayed], Buried: jobs[tube.Buried],
		}
	}
	if past, ok := f.past[t.Name]; ok {
		row.History = &pastRow{past.Finished, past.Failures, past.Last.UTC()}
	}
	return row
}

func ownFigures(t *server.Tube) client.Tube {
	jobs := &t.Jobs.ByState
	return client.Tube{
		Name: t.Name, Urgent: t.Jobs.Urgent,
		Ready: jobs[tube.Ready], Reserved: jobs[tube.Reserved], Delayed: jobs[tube.Delayed], Buried: jobs[tube.Buried],
		Using: t.Using, Watching: t.Watching, Waiting: t.Waiting,
		Puts: t.Puts, Deletes: t.Deletes, Timeouts: t.Timeouts, Buries: t.Buries,
		Duplicates: t.Duplicates, DeadLetters: t.DeadLetters, Overflows: t.Overflows,
		Pause: t.Pause, PauseLeft: uint64(t.PauseLeft / tube.Second), Waited: uint64(t.Waited / tube.Second),
		Oldest: uint64(t.Oldest / tube.Second), Expired: t.Expired,
		Groups: t.Groups, KeylessJobs: t.KeylessJobs, KeylessPuts: t.Keyless,
		Bytes: t.Bytes, Flushed: t.Flushed, KeepFinished: uint64(t.KeepFinished / tube.Second),
		Failed: t.Failed, Retried: t.Retried, Servable: t.Servable,
		HeldBack: t.Gate.String(), Policy: maps.Collect(rules.Settings(t.Policy)),
	}
}
