package tube_test

import (
	"math"
	"testing"

	"beanpole/tube"
)

func TestARestartGivesNoticeOnlyOfWhatItDoesItself(t *testing.T) {
	var got []tube.Notice
	notify := func(n tube.Notice) { got = append(got, n) }
	s := newShop(t, everyTube)
	s.scheduler.SetNotify(notify)
	s.fail(s.put(""))
	s.expectReserve(s.put(""))
	s.put("")

	config := s.config()
	config.Notify = notify
	s.load(start+1, config).Finish(s.journal).Advance(start+lifetime, math.MaxInt)
	equalSlices(t, "notices", got, []tube.Notice{
		{Kind: tube.EventDeadLetter, At: start, Job: 1, Tube: "a", To: "dead"},
		{Kind: tube.EventDeadLetter, At: start + 1, Job: 2, Tube: "a", To: "dead"},
		{Kind: tube.EventExpire, At: start + lifetime, Job: 3, Tube: "a"},
	})
}
