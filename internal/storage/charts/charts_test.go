package charts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	day      = 86400
	midnight = 12_000 * day
)

// sampleOf has a server whose only tube is a.
func sampleOf(time int64, ready, puts uint64) *Sample {
	f := Figures{Depth: [4]uint64{ready}, Millis: 10_000, Counts: Counts{Puts: puts}}
	return &Sample{Time: time, Server: f, Tubes: map[string]Figures{"a": f}, Complete: true}
}

func (s *Store) all(name string, p Period) []Point { return s.Points(name, p, 0, math.MaxInt64-1) }

// TestPointsAgreeWithTheSamples compares each period with a plain list of all samples, through
// outages and restarts.
func TestPointsAgreeWithTheSamples(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	s, files := load(dir)
	var samples []*Sample
	now := int64(midnight)
	for round := range 60 {
		for range 1 + random.IntN(500) {
			now += 10
			sample := sampleOf(now, random.Uint64N(1000), random.Uint64N(1000))
			if random.IntN(4) == 0 {
				sample.Tubes = nil
			}
			samples = append(samples, sample)
			if s.Add(sample); random.IntN(100) == 0 {
				files.Save(s)
			}
		}
		if round%2 == 0 {
			files.Save(s)
			s, files = load(dir)
			s.Advance(now)
		}
		for _, p := range Periods() {
			if got, want := summarize(s.all("a", p)), model(samples, p, now); !slices.Equal(got, want) {
				t.Fatalf("in round %d the %s is\n%v, want\n%v", round, p, got, want)
			}
		}
		now += 10 * random.Int64N([]int64{1, 100, 1000, 50_000}[random.IntN(4)])
	}
	if now < midnight+31*day {
		t.Error("nothing has grown too old")
	}
}

type summary struct {
	time                 int64
	afterGap             bool
	ready, puts, seconds uint64
	peak                 float64
}

func summarize(points []Point) (summaries []summary) {
	for _, p := range points {
		summaries = append(summaries, summary{p.Time, p.AfterGap, p.Depth[0], p.Counts[Puts], p.Millis / 1000, p.Peak(Puts)})
	}
	return summaries
}

func model(samples []*Sample, p Period, now int64) (points []summary) {
	for _, sample := range samples {
		start := sample.Time / p.Step() * p.Step()
		if start <= now-p.Span() {
			continue
		}
		if n := len(points); n == 0 || points[n-1].time != start {
			points = append(points, summary{time: start, afterGap: n > 0 && points[n-1].time != start-p.Step()})
		}
		last, f := &points[len(points)-1], sample.Tubes["a"]
		last.ready, last.puts, last.seconds = max(last.ready, f.Depth[0]), last.puts+f.Counts[Puts], last.seconds+10
		last.peak = max(last.peak, float64(f.Counts[Puts])/10)
	}
	return points
}

func TestAClockThatIsSetBackDropsOnlyTheFuture(t *testing.T) {
	dir := t.TempDir()
	s, files := load(dir)
	for _, time := range []int64{0, 10, 7190, 7200, 7600, 7180} {
		s.Add(sampleOf(midnight+time, uint64(time), 10))
		files.Save(s)
	}
	s, _ = load(dir)
	want := []summary{{midnight, false, 7180, 30, 30, 1}}
	if got := summarize(s.all("a", Month)); !slices.Equal(got, want) {
		t.Errorf("the month is %v, want %v", got, want)
	}
}

func TestAStepKeepsTheBusiestTubes(t *testing.T) {
	var s Store
	for i := range 3 {
		sample := sampleOf(midnight+int64(10*i), 0, 0)
		sample.Tubes = map[string]Figures{}
		for j := range MaxTubes {
			sample.Tubes[fmt.Sprint(i, "/", j)] = Figures{Depth: [4]uint64{uint64(1 + i%2)}, Millis: 10_000}
		}
		s.Add(sample)
	}
	s.Advance(midnight + 300)
	if busy := s.all("1/7", Day); len(busy) != 1 || busy[0].Depth[0] != 2 || busy[0].Millis != 30_000 || len(s.all("", Day)) != 1 {
		t.Errorf("a busy tube has %+v, and the server %+v", busy, s.all("", Day))
	}
	if other := s.all("2/7", Day); len(other) != 0 {
		t.Errorf("a tube that was left out passes for empty: %+v", other)
	}
}
