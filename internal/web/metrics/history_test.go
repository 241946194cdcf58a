package metrics

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"beanpole/internal/server"
)

var epoch = time.Unix(1e9, 0)

func sample(t *testing.T, h *History, s *state, number int) {
	t.Helper()
	if err := h.Sample(t.Context(), s, epoch.Add(time.Duration(number)*SampleEvery)); err != nil {
		t.Fatal(err)
	}
}

func TestThroughputOfATubeThatComesAndGoes(t *testing.T) {
	h := NewHistory()
	for i, puts := range []uint64{500, 600, 30, 0, 70} { // 0 is for no tube
		s := &state{}
		if puts > 0 {
			s.tubes = []server.Tube{holding("a", 1)}
			s.tubes[0].Puts = puts
		}
		sample(t, h, s, i)
	}
	var rates []float32
	for _, p := range h.Points("a", math.MaxInt) {
		rates = append(rates, p.Puts)
	}
	if want := []float32{0, 10, 3, 7}; !slices.Equal(rates, want) {
		t.Errorf("the rates are %v, want %v", rates, want)
	}
}

func TestHistoryKeepsAnHour(t *testing.T) {
	h := NewHistory()
	for i := range 400 {
		sample(t, h, crowd(1, i), i)
	}
	if points := h.Points("t0", math.MaxInt); len(points) != 360 || points[0].Ready != 40 {
		t.Errorf("there are %d points, from %+v", len(points), points[0])
	}
	sample(t, h, crowd(1, 0), 50) // the clock is set back
	if points := h.Points("t0", math.MaxInt); points[len(points)-1].Time != epoch.Unix()+500 || len(points) > 12 {
		t.Errorf("points from the future are kept: %+v", points)
	}
}

func TestHistoryIsBoundedWhileTubesChurn(t *testing.T) {
	h := NewHistory()
	for i := range 5 {
		s := crowd(1000, 1)
		for j := range s.tubes {
			s.tubes[j].Name = fmt.Sprint(i, "/", j)
		}
		sample(t, h, s, i)
	}
	if len(h.series) != chartedTubes+1 || len(h.Points("", math.MaxInt)) != 5 {
		t.Errorf("there are %d series, and the server's is %+v", len(h.series), h.Points("", math.MaxInt))
	}
}
