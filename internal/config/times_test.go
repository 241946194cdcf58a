package config_test

import (
	"slices"
	"testing"

	"beanpole/tube"
)

const day = 86400 * tube.Second

func TestTimesMayHaveDays(t *testing.T) {
	set, err := load(t, aTube+"backoff = ['1d', '2d12h']\n"+aSchedule+"ttr = '1d'\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Policies[0].Backoff; !slices.Equal(got, []tube.Time{day, day * 5 / 2}) || set.Schedules[0].TTR != 86400 {
		t.Errorf("the backoff is %v, and the ttr %d", got, set.Schedules[0].TTR)
	}
}

func TestARateMayLeaveOutTheOne(t *testing.T) {
	for text, want := range map[string]tube.Time{
		"10/s": tube.Second, "10 / s": tube.Second, "10/m": 60 * tube.Second, "10/min": 60 * tube.Second,
		"10/hour": day / 24, "10/d": day, "10/2d": 2 * day, "10/.5s": tube.Second / 2,
	} {
		if set, err := load(t, aTube+"rate = '"+text+"'"); err != nil || set.Policies[0].Rate != 10 || set.Policies[0].Period != want {
			t.Errorf("%s: got %+v (%v)", text, set.Policies, err)
		}
	}
}
