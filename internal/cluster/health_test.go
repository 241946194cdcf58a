package cluster

import (
	"slices"
	"testing"
	"time"

	"beanpole/internal/cluster/store"
)

func TestMemberIsMissingUnlessItAnswersItself(t *testing.T) {
	roster := store.Roster{Members: []store.Member{{ID: 1, Name: "a"}}}
	peer, start := Peer{Name: "a"}, time.Now()
	own := Probe{Peer: peer, Report: &Report{ID: 1}}
	for name, failed := range map[string]Probe{
		"silent":             {Peer: peer, Problem: "no answer"},
		"an empty directory": {Peer: peer, Report: &Report{ID: 2, Role: roleJoining, Note: "waiting"}},
	} {
		var h health
		round := func(p Probe, second int) Contact {
			h.endRound([]Probe{p}, roster, start.Add(time.Duration(second)*time.Second), 5*time.Second)
			return h.contacts["a"]
		}
		round(own, 0)
		round(failed, 1)
		if c := round(failed, 5); c.Missing || c.Problem == "" || h.concerns != nil {
			t.Errorf("%s: after 4 seconds it is %#v, with %v", name, c, h.concerns)
		}
		c := round(failed, 6)
		if !c.Missing || c.Report != own.Report || !c.Heard.Equal(start) || !slices.Equal(h.concerns, []Concern{{Name: "a", Silent: true}}) {
			t.Errorf("%s: after 5 seconds it is %#v, with %v", name, c, h.concerns)
		}
		round(own, 7)
		if c := round(failed, 8); c.Missing {
			t.Errorf("%s: an earlier silence still counts", name)
		}
	}
}
