package web

import (
	"maps"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/web/metrics"
	"beanpole/tube"
)

var tubeOrders = map[string]order[server.Tube]{
	"name":     by(func(t *server.Tube) string { return t.Name }),
	"ready":    by(func(t *server.Tube) int { return t.Jobs.ByState[tube.Ready] }),
	"reserved": by(func(t *server.Tube) int { return t.Jobs.ByState[tube.Reserved] }),
	"delayed":  by(func(t *server.Tube) int { return t.Jobs.ByState[tube.Delayed] }),
	"buried":   by(func(t *server.Tube) int { return t.Jobs.ByState[tube.Buried] }),
	"bytes":    by(func(t *server.Tube) int64 { return t.Bytes }),
	"watching": by(func(t *server.Tube) int { return t.Watching }),
	"waited":   by(func(t *server.Tube) tube.Time { return t.Waited }),
	"oldest":   by(func(t *server.Tube) tube.Time { return t.Oldest }),
	"finished": by(func(t *server.Tube) uint64 { return t.Deletes - t.Flushed }),
	"puts":     by(func(t *server.Tube) uint64 { return t.Puts }),
	"deletes":  by(func(t *server.Tube) uint64 { return t.Deletes }),
}

type tubeRow struct {
	client.Tube
	Workers int   `json:"workers"`
	Trend   []int `json:"trend,omitempty"` // ready jobs, at the latest samples
}

// workersOf leaves out the connections that watch the default tube only because all begin so.
func workersOf(t *server.Tube, workers engine.WorkerCounts) int {
	if t.Name == tube.DefaultTube {
		return workers.OfDefault + t.ThroughPools
	}
	return t.Watching
}

func (s *Site) row(t *server.Tube, workers engine.WorkerCounts) tubeRow {
	jobs := &t.Jobs.ByState
	return tubeRow{Workers: workersOf(t, workers), Trend: s.trend(t.Name), Tube: client.Tube{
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
	}}
}

type tubePage struct {
	Tubes   []tubeRow `json:"tubes"`
	Matched int       `json:"matched"`
}

func getTubes(r *request) error {
	workers, err := r.server.Workers(r.ctx)
	if err != nil {
		return err
	}
	orders := maps.Clone(tubeOrders)
	orders["workers"] = by(func(t *server.Tube) int { return workersOf(t, workers) })
	compare, err := chosenOrder(&r.params, orders, "name")
	if err != nil {
		return err
	}
	top, filter := metrics.Top{Limit: r.offset + r.limit, Compare: compare}, strings.ToLower(r.filter)
	page := tubePage{Tubes: []tubeRow{}}
	err = r.server.Tubes(r.ctx, func(t *server.Tube) {
		if strings.Contains(strings.ToLower(t.Name), filter) {
			page.Matched++
			top.Offer(t)
		}
	})
	if err != nil {
		return err
	}
	sorted := top.Sorted()
	for _, t := range sorted[min(r.offset, len(sorted)):] {
		page.Tubes = append(page.Tubes, r.site.row(t, workers))
	}
	return reply(r, page)
}

// getTube reads from the server directly. A connection would be counted among the
// default tube's clients, and so change the answer.
func getTube(r *request) error {
	t, err := r.server.Tube(r.ctx, r.tube)
	if err != nil {
		return err
	}
	if t == nil {
		return client.ErrNotFound
	}
	workers, err := r.server.Workers(r.ctx)
	if err != nil {
		return err
	}
	return reply(r, r.site.row(t, workers))
}

type tubeRules struct {
	Policy       map[string]string `json:"policy,omitempty"`
	KeepFinished uint64            `json:"keep_finished"`
}

func getPolicy(r *request) error {
	policy, keep, err := r.server.Rules(r.ctx, r.tube)
	if err != nil {
		return err
	}
	return reply(r, tubeRules{maps.Collect(rules.Settings(policy)), uint64(keep / tube.Second)})
}

func pauseTube(r *request) error {
	return ask(r, func(c *client.Session) (map[string]uint32, error) {
		_, err := c.Pause(r.tube, r.seconds)
		return map[string]uint32{"pause_left": r.seconds}, err
	})
}
