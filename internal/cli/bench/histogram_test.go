package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestQuantilesAreCloseAndNeverFlatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var halves [2]histogram
	durations := []time.Duration{0, math.MaxInt64}
	for len(durations) < 1024 {
		durations = append(durations, time.Duration(random.Int64()>>random.IntN(63)))
	}
	for i, d := range durations {
		halves[i%2].add(d)
	}
	halves[0].merge(&halves[1])
	slices.Sort(durations)
	for i, want := range durations {
		if got := halves[0].quantile(float64(i+1) / 1024); got < want || got-want > want/32 {
			t.Errorf("duration %d of 1024 is %d, want %d", i+1, got, want)
		}
	}
}
