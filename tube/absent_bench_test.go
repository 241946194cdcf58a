package tube_test

import (
	"strconv"
	"testing"

	"beanpole/tube"
)

// Each job comes on a connection of its own, and leaves its tube empty and unused.
func BenchmarkPassingTubes(b *testing.B) {
	for name, tubeOf := range map[string]func(int) string{"same": func(int) string { return "mail" }, "new": strconv.Itoa} {
		b.Run(name, func(b *testing.B) {
			s := tube.New(0, tube.Config{})
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.Advance(tube.Time(i), 1)
				c := s.Connect(uint64(i + 1))
				s.Use(c, tubeOf(i))
				s.Delete(c, s.Put(c, &tube.NewJob{TTR: 60}))
				s.Disconnect(c)
			}
		})
	}
}
