package config_test

import (
	"strings"
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

func TestANamedGroupOverridesOnlyTheLimitsThatItSets(t *testing.T) {
	set := mustLoad(t, lines(`[defaults]; group_by = "k"; group_rate = "5/1m"; max_jobs = 99; [[tube]]; match = "a*"; group_concurrency = 2; `+
		`[[tube.group]]; name = "zed"; rate = "7/1s"; [[tube.group]]; name = "acme, eu"; concurrency = 9; max_jobs = 3; [[tube]]; match = "b"`))
	common := tube.GroupLimits{Concurrency: 2, Rate: 5, Period: 60 * tube.Second}
	s := tube.New(0, tube.Config{Policies: set.Policies})
	for _, name := range []string{"a1", "a-failed"} {
		for group, want := range map[string]tube.GroupLimits{
			"zed":      {Concurrency: 2, Rate: 7, Period: tube.Second},
			"acme, eu": {Concurrency: 9, Rate: 5, Period: 60 * tube.Second, MaxJobs: 3},
			"other":    common,
		} {
			if got := s.Policy(name).LimitsOfGroup(group); got != want {
				t.Errorf("%s of %s has %+v, want %+v", group, name, got, want)
			}
		}
	}
	if named := s.Policy("b").NamedGroups; named != nil {
		t.Errorf("another tube has %v", named)
	}
	if level := rules.LevelOf(s.Policy("a1")); level != 3 {
		t.Errorf("named groups are in force from level %d", level)
	}
}

func TestTheFaultsOfANamedGroup(t *testing.T) {
	const grouped, group = `[[tube]]; match = "a"; group_by = "k"; `, `[[tube.group]]; name = "x"; `
	for text, want := range map[string]string{
		group + `rate = "1/1s"`:                                     ":1: a [[tube.group]] must come after",
		`[[tube]]; match = "a"; ` + group + `max_jobs = 1`:          ":3: this [[tube.group]] belongs to the [[tube]] for \"a\", which has no groups",
		grouped + group:                                             ":4: this [[tube.group]] sets no limit",
		grouped + group + `concurrency = 0`:                         ":6: concurrency: want a whole number",
		grouped + group + `max_jobs = 1; group_rate = "1/1s"`:       ":7: unknown key \"group_rate\": [[tube.group]] has name, concurrency, rate, max_jobs",
		grouped + group + `max_jobs = 1; ` + group + `max_jobs = 2`: ":8: name: \"x\" already has",
		grouped + `ordered = true; ` + group + `concurrency = 2`:    ":7: concurrency: it contradicts ordered",
		grouped + `[[tube.group]]; max_jobs = 1`:                    ":4: this [[tube.group]] lacks name",
		grouped + `[[tube.group]]; name = 42; max_jobs = 1`:         ":5: name: want a string in quotes",
		grouped + `[[tube.group]]; name = "x "; max_jobs = 1`:       ":5: name: want a name as",
		grouped + `[tube.group]; name = "x"; max_jobs = 1`:          ":4: write [[tube.group]]",
	} {
		if _, err := load(t, lines(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %s", text, err, want)
		}
	}
}
