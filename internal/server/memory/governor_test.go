package memory

import "testing"

func TestGarbageIsAllowedByWhatACollectionMustScan(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		held, scannable int64
		want            int
	}{
		{1 * mib, 1 * mib, 100},
		{100 * mib, 1 * mib, 15},
		{4000 * mib, 4 * mib, garbagePercent}, // many jobs
		{400 * mib, 300 * mib, 37},            // many tubes
	} {
		if got := gcPercent(c.held, c.scannable); got != c.want {
			t.Errorf("%+v got %d", c, got)
		}
	}
}
