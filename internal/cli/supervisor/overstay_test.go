package supervisor

import (
	"testing"
	"time"
)

func TestOnlyTimeWithoutAJobLeadsToAKill(t *testing.T) {
	// A character is a second: . has no job, j may have one, and o is a census that was
	// asked for before the last verdict. The verdicts are suspend, resume and kill.
	for seconds, want := range map[string]string{
		".....":         "---sk",
		"jjjjjjjj.....": "-----------sk",
		"..jj..j...":    "--------sk",
		"....jjj..":     "---sr--sk",
		"....o.":        "---s-k",
		".j.j.j.j.j.":   "-----------",
	} {
		o, now, got := overstay{}, time.Unix(1000, 0), ""
		for _, second := range seconds {
			c := &census{asked: now.Add(time.Second)}
			if second == 'o' {
				c.asked = now
			}
			now = now.Add(time.Second)
			var v verdict
			if second == 'j' {
				v = o.mayHoldJob()
			} else {
				v = o.idleIn(c, now, 3*time.Second)
			}
			got += map[verdict]string{leave: "-", suspend: "s", resume: "r", kill: "k"}[v]
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", seconds, got, want)
		}
	}
}
