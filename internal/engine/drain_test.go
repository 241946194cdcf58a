package engine

import (
	"testing"
	"time"

	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/tube"
)

func TestADrainingClusterPutsOffItsRuns(t *testing.T) {
	times, err := schedule.Parse("@every 1s", time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	e := New(nil, LatestLevel, 0)
	e.SetRules(rules.Set{Schedules: []schedule.Schedule{{Name: "beat", Times: times, Tube: tube.DefaultTube, TTR: 60}}}, tube.Second)
	var runs []Run
	note := func(run Run, _ int) { runs = append(runs, run) }
	e.ForDueRuns(5*tube.Second, note)

	c := connect(t, e, nil)
	c.expect("drain-cluster on|", "DRAINING|")
	e.Fire(runs[0]) // it was on its way through the log
	if e.ForDueRuns(10*tube.Second, note); len(runs) != 1 {
		t.Errorf("a run was due during the drain: %v", runs)
	}
	c.expect("peek-ready|", "NOT_FOUND|")

	c.expect("drain-cluster off|", "ACCEPTING|")
	e.ForDueRuns(15*tube.Second, note)
	e.Fire(runs[1])
	c.expect("peek-ready|", "FOUND 1 0||")
}
