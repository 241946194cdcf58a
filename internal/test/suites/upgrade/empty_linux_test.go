package upgrade_test

import "testing"

func TestEmptyTubesKeepTheirPausesAndCounters(t *testing.T) {
	withAndWithoutLog(t, func(t *testing.T, flags []string) {
		s := start(t, flags...)
		c := s.Dial()
		c.Expect("use mail", "USING mail")
		c.Put(0, 0, 600, "done")
		c.Expect("delete 1", "DELETED")
		c.Expect("use default", "USING default")
		c.Expect("set-pause new 600", "PAUSED")
		s.upgrade()

		c.Expect("stats-tube mail", "NOT_FOUND")
		expectStat(t, c, "describe-tube mail", "total-jobs", "1")
		c.Expect("use new", "USING new")
		c.Expect("watch new", "WATCHING 2")
		c.Put(0, 0, 600, "held back")
		c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	})
}
