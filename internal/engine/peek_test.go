package engine

import (
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

func TestEveryNodeKeepsTheCopyOfAPeekedJob(t *testing.T) {
	for peek, delay := range map[string]string{"peek 1|": "0", "peek-ready|": "0", "peek-delayed|": "9"} {
		var digests []uint64
		for _, replies := range []bool{true, false} {
			e := New(nil, LatestLevel, 0)
			e.SetRules(rules.Set{Policies: []tube.Policy{{Match: "*", Unique: true}}}, 0)
			c := connect(t, e, nil)
			if !replies {
				c.session.Detach()
			}
			for _, step := range [][2]string{
				{"put 0 " + delay + " 60 1|x|", "INSERTED 1|"}, {peek, "FOUND 1 1|x|"}, {"peek-buried|", "NOT_FOUND|"},
				{"put 5 0 60 1|x|", "INSERTED 2|"}, {"delete 1|", "DELETED|"}, {"put 5 0 60 1|x|", "INSERTED 2|"},
			} {
				if !replies {
					step[1] = ""
				}
				c.expect(step[0], step[1])
			}
			digests = append(digests, e.Digest())
		}
		if digests[0] != digests[1] {
			t.Errorf("after %s, the node that replies differs from the others", peek)
		}
	}
}
