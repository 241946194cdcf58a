// Package charts keeps the samples behind the dashboard's charts: an hour of them as they
// were taken, and a day and 30 days at coarser steps. All of them are in memory, and
// Files are a copy for the next start. docs/contributing/log-format.md has the format.
package charts

import (
	"cmp"
	"slices"
	"sync"
)

// MaxTubes is how many tubes a sample may have, and how many a coarser step keeps.
const MaxTubes = 200

// A Period is how far back a chart goes.
type Period int

// Each period's frames are merged from those of the one before.
const (
	Hour Period = iota
	Day
	Month
	periodCount
)

var periods = [periodCount]struct {
	name       string
	step, span int64 // seconds; a step divides the next one
	// slack is how many frames past the span a file may hold, to save rewriting it.
	slack int
}{
	Hour:  {"hour", 10, 3600, 90},
	Day:   {"day", 300, 86400, 24},
	Month: {"month", 7200, 30 * 86400, 0},
}

// Periods lists them all, the shortest first.
func Periods() []Period { return []Period{Hour, Day, Month} }

func (p Period) String() string { return periods[p].name }

// Step returns the seconds between two points.
func (p Period) Step() int64 { return periods[p].step }

// Span returns the length in seconds.
func (p Period) Span() int64 { return periods[p].span }

// maxFrames has room for the samples of an upgrade or a restart, which come early.
func (p Period) maxFrames() int { return int(p.Span()/p.Step()) + 24 }

// stepAt returns the start of the step that a time is in.
func (p Period) stepAt(time int64) int64 { return time - time%p.Step() }

// A Sample is what was found at one moment, and counted since the sample before.
type Sample struct {
	Time   int64 // Unix seconds
	Server Figures
	Tubes  map[string]Figures // at most MaxTubes
	// Complete tells that any other tube was empty, and has counted nothing.
	Complete bool
}

// A Point is one tube's part of a sample or a step.
type Point struct {
	Time int64 // Unix seconds; of a step, its start
	// AfterGap tells that nothing is known of some time since the point before.
	AfterGap bool
	Figures
}

// A Store is empty at first. One goroutine may change it, or copy it to Files, while others read.
type Store struct {
	mu     sync.RWMutex
	frames [periodCount][]frame // oldest first; in Day and Month only of steps that have ended
	// rewinds counts the times that the latest frames were dropped.
	rewinds int
}

// Add keeps a sample. If the clock was set back, it drops what would now lie in the future.
func (s *Store) Add(sample *Sample) {
	rows := map[key]Figures{serverKey: sample.Server}
	for name, figures := range sample.Tubes {
		rows[keyOf(name)] = figures
	}
	added := frame{sample.Time, sample.Server.Millis, sample.Complete, encodeRows(rows)}

	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range periodCount {
		from := sample.Time
		if p != Hour {
			from = p.stepAt(from)
		}
		if future := len(since(s.frames[p], from)); future > 0 {
			s.frames[p] = slices.Delete(s.frames[p], len(s.frames[p])-future, len(s.frames[p]))
			s.rewinds++
		}
	}
	s.frames[Hour] = append(s.frames[Hour], added)
	s.advance(sample.Time)
}

// Advance lets time pass without a sample.
func (s *Store) Advance(now int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance(now)
}

// advance merges the steps that have ended, and only then drops the frames that are too old.
func (s *Store) advance(now int64) {
	for p := Day; p < periodCount; p++ {
		for pending := s.unmerged(p); len(pending) > 0 && pending[0].time < p.stepAt(now); pending = s.unmerged(p) {
			start := p.stepAt(pending[0].time)
			s.frames[p] = append(s.frames[p], mergeFrames(start, before(pending, start+p.Step())))
		}
	}
	for p := range periodCount {
		old := len(before(s.frames[p], now-p.Span()+1))
		s.frames[p] = slices.Delete(s.frames[p], 0, max(old, len(s.frames[p])-p.maxFrames()))
	}
}

// unmerged returns the frames of the period below p that no frame of p covers yet.
func (s *Store) unmerged(p Period) []frame {
	if own := s.frames[p]; len(own) > 0 {
		return since(s.frames[p-1], own[len(own)-1].time+p.Step())
	}
	return s.frames[p-1]
}

// Points returns what is known of a tube after one time and up to another, oldest first.
// The empty name is the server's.
func (s *Store) Points(name string, p Period, after, until int64) (points []Point) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	k := keyOf(name)
	// The steps that have not ended are still in the finer periods.
	for source := p; source >= Hour; source-- {
		frames := s.frames[source]
		if source != p {
			frames = s.unmerged(source + 1)
		}
		for _, f := range before(since(frames, after+1), until+1) {
			if figures, known := f.find(k); known {
				points = p.extend(points, f.time, &figures)
			}
		}
	}
	return points
}

// extend adds figures to the last point if they are of its step, and otherwise as a new one.
func (p Period) extend(points []Point, time int64, figures *Figures) []Point {
	if p != Hour {
		time = p.stepAt(time)
	}
	next := Point{Time: time, Figures: *figures}
	if len(points) > 0 {
		last := &points[len(points)-1]
		if time <= last.Time {
			last.merge(figures)
			return points
		}
		// Samples are not exactly a step apart. One without rates had none right before it.
		next.AfterGap = time-last.Time >= 2*p.Step() || p == Hour && figures.Millis == 0
	}
	return append(points, next)
}

func before(frames []frame, time int64) []frame { return frames[:search(frames, time)] }

// since includes a frame of that very time.
func since(frames []frame, time int64) []frame { return frames[search(frames, time):] }

func search(frames []frame, time int64) int {
	i, _ := slices.BinarySearchFunc(frames, time, func(f frame, time int64) int { return cmp.Compare(f.time, time) })
	return i
}
