package web

import (
	"maps"
	"slices"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/rules"
	"beanpole/internal/server"
	"beanpole/internal/web/metrics"
	"beanpole/tube"
)

const membersShown = 50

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
	"failures": by(func(t *server.Tube) uint64 { return t.Failed + t.Retried }),
	"puts":     by(func(t *server.Tube) uint64 { return t.Puts }),
	"deletes":  by(func(t *server.Tube) uint64 { return t.Deletes }),
}

type tubePage struct {
	Tubes   []tubeRow `json:"tubes"`
	Matched int       `json:"matched"`
	Lost    int       `json:"lost,omitempty"` // in all tubes
}

func getTubes(r *request) error {
	facts, err := r.tubeFacts()
	if err != nil {
		return err
	}
	orders := maps.Clone(tubeOrders)
	orders["workers"] = by(facts.workersOf)
	orders["finished"] = by(func(t *server.Tube) uint64 { return max(t.Deletes-t.Flushed, facts.past[t.Name].Finished) })
	compare, err := chosenOrder(&r.params, orders, "name")
	if err != nil {
		return err
	}
	top, filter := metrics.Top{Limit: r.offset + r.limit, Compare: compare}, strings.ToLower(r.filter)
	page := tubePage{Tubes: []tubeRow{}}
	offer := func(t *server.Tube) {
		if strings.Contains(strings.ToLower(t.Name), filter) {
			page.Matched++
			top.Offer(t)
		}
	}
	onlyPast := maps.Clone(facts.past)
	if err := r.server.Tubes(r.ctx, func(t *server.Tube) { delete(onlyPast, t.Name); offer(t) }); err != nil {
		return err
	}
	for name := range onlyPast {
		offer(&server.Tube{Name: name})
	}
	sorted := top.Sorted()
	for _, t := range sorted[min(r.offset, len(sorted)):] {
		if _, past := onlyPast[t.Name]; past {
			if t, err = r.pastTube(t.Name); err != nil {
				return err
			}
		}
		page.Tubes = append(page.Tubes, facts.row(t))
	}
	for _, lost := range facts.workers.Lost {
		page.Lost += lost
	}
	return reply(r, page)
}

// pastTube stands for a tube that only the history knows.
func (r *request) pastTube(name string) (_ *server.Tube, err error) {
	t := &server.Tube{Name: name}
	t.Policy, t.KeepFinished, err = r.server.Rules(r.ctx, name)
	return t, err
}

// getTube reads from the server directly. A connection would be counted among the
// default tube's clients, and so change the answer.
func getTube(r *request) error {
	facts, err := r.tubeFacts()
	if err != nil {
		return err
	}
	t, err := r.server.Tube(r.ctx, r.tube)
	if _, past := facts.past[r.tube]; err == nil && t == nil && past {
		t, err = r.pastTube(r.tube)
	}
	if err != nil {
		return err
	} else if t == nil {
		return client.ErrNotFound
	}
	row := facts.row(t)
	if t.Pool != nil {
		if row.Pool.Members, row.Pool.MemberCount, err = r.membersOf(t.Name, facts); err != nil {
			return err
		}
	}
	return reply(r, row)
}

// membersOf returns those members of a pool that have the most ready jobs, and counts all.
func (r *request) membersOf(pool string, facts tubeFacts) (rows []tubeRow, count int, err error) {
	top := metrics.Top{Limit: membersShown, Compare: func(a, b *server.Tube) int { return tubeOrders["ready"](b, a) }}
	err = r.server.Tubes(r.ctx, func(t *server.Tube) {
		if slices.Contains(t.Pools, pool) {
			count++
			top.Offer(t)
		}
	})
	for _, t := range top.Sorted() {
		rows = append(rows, facts.row(t))
	}
	return rows, count, err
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
