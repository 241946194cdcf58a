package metrics

import (
	"cmp"
	"context"
	"time"

	"beanpole/internal/server"
	"beanpole/internal/storage/charts"
	"beanpole/tube"
)

var (
	sampleEvery = time.Duration(charts.Hour.Step()) * time.Second
	// A later sample than this finds a process that was frozen, and measures no rate.
	lateAfter = sampleEvery * 3 / 2
)

const (
	// For so long after it last had a job, a tube counts as having idleWeight of them. So
	// one that was just worked until empty keeps its chart among many that do nothing.
	followIdle = time.Hour
	idleWeight = 10
)

// A History samples a server and its busiest tubes for the charts. One goroutine may
// Sample while others read the Store.
type History struct {
	charts.Store
	// Now is the wall clock. It only dates the samples: rates go by the server's uptime.
	Now func() time.Time

	last *reading // nil unless the next sample can count from it
}

// A reading is the counters at one sample.
type reading struct {
	uptime   time.Duration
	server   charts.Counts
	tubes    map[string]followed
	complete bool // it left out no tube
}

type followed struct {
	totals    charts.Counts
	busyUntil time.Duration // an uptime
}

// NewHistory returns an empty history.
func NewHistory() *History { return &History{Now: time.Now} }

// Run samples until the context ends or the server stops. Without files, the samples stay in memory.
func (h *History) Run(ctx context.Context, source Source, files *charts.Files) {
	if files != nil {
		files.Load(&h.Store)
	}
	pause := time.Second // until the first sample, which a node can take only once it has joined
	for h.Sample(ctx, source) == nil {
		if h.last != nil {
			pause = sampleEvery
		}
		if files != nil {
			files.Save(&h.Store)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// Sample adds the present to the store.
func (h *History) Sample(ctx context.Context, source Source) error {
	o, err := source.Overview(ctx)
	if err != nil {
		return err
	}
	now := h.Now().Unix()
	late := h.last != nil && o.Uptime-h.last.uptime > lateAfter
	// A node that is behind has the figures of an earlier time, and will count all that it
	// has missed in a moment. One that was frozen does not know yet that it is behind.
	if o.Node != nil && (!o.Node.Ready || late) {
		h.last = nil
		h.Advance(now)
		return nil
	}
	last, millis := h.last, uint64(0)
	if last == nil {
		last = &reading{}
	} else if !late {
		millis = uint64((o.Uptime - last.uptime).Milliseconds())
	}
	tubes, complete, err := last.busiest(ctx, source, o.Uptime)
	if err != nil {
		return err
	}

	next := &reading{uptime: o.Uptime, server: serverTotals(o), tubes: map[string]followed{}, complete: complete}
	sample := &charts.Sample{
		Time: now, Complete: complete, Tubes: map[string]charts.Figures{},
		Server: figures(&o.Stats.Jobs, last.server, next.server, millis),
	}
	for _, t := range tubes {
		was, known := last.tubes[t.Name]
		measured := millis
		if !known && !last.complete { // nobody knows since when it has counted
			measured = 0
		}
		totals := tubeTotals(t)
		f := figures(&t.Jobs, was.totals, totals, measured)
		if f.Activity() > 0 {
			was.busyUntil = o.Uptime + followIdle
		}
		sample.Tubes[t.Name], next.tubes[t.Name] = f, followed{totals, was.busyUntil}
	}
	h.Add(sample)
	h.last = next
	return nil
}

// busiest picks the tubes for the next sample, and reports whether that is all of them. One
// that is followed keeps its place until another has twice as many jobs and clients.
func (r *reading) busiest(ctx context.Context, source Source, uptime time.Duration) (_ []*server.Tube, all bool, _ error) {
	weight := func(t *server.Tube) int {
		load := t.Jobs.Total() + t.Using + t.Watching
		was, known := r.tubes[t.Name]
		if !known {
			return 2 * load
		}
		if was.busyUntil > uptime {
			load += idleWeight
		}
		return 4*load + 1
	}
	top := Top{Limit: charts.MaxTubes, Compare: func(a, b *server.Tube) int { return cmp.Compare(weight(b), weight(a)) }}
	count := 0
	if err := source.Tubes(ctx, func(t *server.Tube) { count++; top.Offer(t) }); err != nil {
		return nil, false, err
	}
	return top.Sorted(), count <= charts.MaxTubes, nil
}

func figures(jobs *tube.Counts, before, now charts.Counts, millis uint64) charts.Figures {
	f := charts.Figures{Millis: millis}
	for state, count := range jobs.ByState {
		f.Depth[state] = uint64(count)
	}
	if millis == 0 {
		return f
	}
	for c := range now {
		if now[c] < before[c] { // the tube was forgotten, and is new
			f.Counts = now
			break
		}
		f.Counts[c] = now[c] - before[c]
	}
	return f
}

func serverTotals(o *server.Overview) charts.Counts {
	s := &o.Stats
	return charts.Counts{charts.Puts: s.Puts, charts.Finished: s.Deletes - s.Flushed, charts.Flushed: s.Flushed, charts.Failures: s.Failed + s.Retried}
}

func tubeTotals(t *server.Tube) charts.Counts {
	return charts.Counts{charts.Puts: t.Puts, charts.Finished: t.Deletes - t.Flushed, charts.Flushed: t.Flushed, charts.Failures: t.Failed + t.Retried}
}
