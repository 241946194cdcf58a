package metrics

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"beanpole/internal/server"
	"beanpole/tube"
)

// SampleEvery is how often a History wants a Sample.
const SampleEvery = 10 * time.Second

const (
	historySpan  = time.Hour
	chartedTubes = 200
)

// A Point is the depth at one moment, and the throughput since the one before.
type Point struct {
	Time     int64   `json:"time"` // Unix seconds
	Ready    int     `json:"ready"`
	Reserved int     `json:"reserved"`
	Delayed  int     `json:"delayed"`
	Buried   int     `json:"buried"`
	Puts     float32 `json:"puts"`    // a second
	Deletes  float32 `json:"deletes"` // a second
	Flushed  float32 `json:"flushed"` // those of the deletes that flushes made
}

// totals are the counters whose rates a Point has.
type totals struct{ puts, deletes, flushed uint64 }

type series struct {
	points []Point
	last   totals // at the last point
	sample int    // which made the last point
}

// A History is the last hour of a server and its busiest tubes. One goroutine
// may Sample while others read.
type History struct {
	selector tubeSelector
	samples  int
	last     time.Time
	complete bool // the last sample left out no tube

	mu     sync.Mutex
	series map[string]*series // by tube, and the server's under ""
}

// NewHistory returns an empty history.
func NewHistory() *History {
	return &History{selector: tubeSelector{size: chartedTubes}, series: map[string]*series{}}
}

// Sample adds a point to each series.
func (h *History) Sample(ctx context.Context, source Source, now time.Time) error {
	o, err := source.Overview(ctx)
	if err != nil {
		return err
	}
	count := 0
	tubes, err := h.selector.pick(ctx, source, func(*server.Tube) { count++ })
	if err != nil {
		return err
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.samples++
	h.add("", now, &o.Stats.Jobs, totals{o.Stats.Puts, o.Stats.Deletes, o.Stats.Flushed})
	for _, t := range tubes {
		h.add(t.Name, now, &t.Jobs, totals{t.Puts, t.Deletes, t.Flushed})
	}
	h.last, h.complete = now, count == len(tubes)
	h.forget(now)
	return nil
}

func (h *History) add(name string, now time.Time, jobs *tube.Counts, total totals) {
	s := h.series[name]
	if s == nil {
		s = &series{sample: -1}
		h.series[name] = s
	}
	switch followed := s.sample == h.samples-1; {
	case !followed && !h.complete: // nobody knows since when it has counted
		s.last = total
	case !followed || total.puts < s.last.puts || total.deletes < s.last.deletes || total.flushed < s.last.flushed: // the tube is new
		s.last = totals{}
	}
	rate := func(count uint64) float32 {
		return float32(math.Round(float64(count)/max(1, now.Sub(h.last).Seconds())*100) / 100)
	}
	by := &jobs.ByState
	s.points = append(s.points, Point{
		now.Unix(), by[tube.Ready], by[tube.Reserved], by[tube.Delayed], by[tube.Buried],
		rate(total.puts - s.last.puts), rate(total.deletes - s.last.deletes), rate(total.flushed - s.last.flushed),
	})
	s.last, s.sample = total, h.samples
}

// forget drops old points, and the series that no longer fit. It keeps the series
// of a removed tube while there is room, since a tube is removed whenever it is
// empty and may soon be back.
func (h *History) forget(now time.Time) {
	names := slices.SortedFunc(maps.Keys(h.series), func(a, b string) int {
		return cmp.Compare(h.series[b].sample, h.series[a].sample)
	})
	for rank, name := range names {
		s := h.series[name]
		s.points = slices.DeleteFunc(s.points, func(p Point) bool {
			return p.Time <= now.Add(-historySpan).Unix() || p.Time > now.Unix() // the clock may be set back
		})
		if len(s.points) == 0 || rank > chartedTubes {
			delete(h.series, name)
		}
	}
}

// Points returns a tube's latest points, oldest first, or the server's if the
// name is empty.
func (h *History) Points(name string, limit int) []Point {
	h.mu.Lock()
	defer h.mu.Unlock()
	points := []Point{}
	if s := h.series[name]; s != nil {
		points = append(points, s.points[max(0, len(s.points)-limit):]...)
	}
	return points
}
