package cluster

import "testing"

func TestOneLowReadingDoesNotShrinkTheCapacity(t *testing.T) {
	var reading int64
	var b budget
	for i, step := range []struct{ reading, want int64 }{
		{100, 100}, {60, 100}, {100, 100}, {50, 100}, {50, 100}, {50, 50}, {200, 200},
	} {
		reading = step.reading
		if b.measure(func() (int64, error) { return reading, nil }); b.capacity.Load() != step.want {
			t.Errorf("step %d: the capacity is %d, want %d", i, b.capacity.Load(), step.want)
		}
	}
}
