package config_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

// settingsOf returns what a tube's policy sets.
func settingsOf(set rules.Set, name string) string {
	var all []string
	if at := slices.IndexFunc(set.Policies, func(p tube.Policy) bool { return tube.Matches(p.Match, name) }); at >= 0 {
		for key, value := range rules.Settings(&set.Policies[at]) {
			all = append(all, key+"="+value)
		}
		all = all[1:] // match
	}
	return strings.Join(all, " ")
}

// lines lets a file stand on one line.
func lines(text string) string { return strings.ReplaceAll(text, "; ", "\n") }

func TestDefaults(t *testing.T) {
	for name, c := range map[string]struct {
		file string
		want map[string]string
	}{
		"a section overrides what it names": {
			"[[tube]]; match='a*'; rate='1/s'; unique_by='z'; [defaults]; rate='9/m'; concurrency=3; unique_by=['x','y']",
			map[string]string{"ab": "unique_by=z concurrency=3 rate=1/1s", "b": "unique_by=x, y concurrency=3 rate=9/1m"},
		},
		"false switches off, with what depends on it": {
			"[defaults]; max_attempts=3; dead_letter='dead'; unique_by='id'; group_by='g'; group_rate='1/s'; ordered=true; backoff=['1s']; " +
				"[[tube]]; match='a'; max_attempts=false; unique=false; group_by=false; ordered=false; backoff=false",
			map[string]string{"a": ""},
		},
		"a default waits for the key that it needs": {
			"[defaults]; dead_letter='dead'; unique=false; [[tube]]; match='a'; max_attempts=2; unique_by='id'",
			map[string]string{"a": "max_attempts=2 dead_letter=dead unique_by=id", "b": ""},
		},
		"jobs that were set aside stay": {
			"[defaults]; max_attempts=2; dead_letter='dead'; expire_after='1h'; expire_to='stale'; " +
				"[[tube]]; match='dead'; [[tube]]; match='stale'; expire_after='9h'",
			map[string]string{"dead": "max_attempts=2", "stale": "max_attempts=2 expire_after=9h"},
		},
		"no default leads in a circle": {
			"[defaults]; max_attempts=1; dead_letter='d'; [[tube]]; match='d'; expire_after='1h'; expire_to='e'",
			map[string]string{"d": "max_attempts=1 expire_after=1h expire_to=e", "e": "max_attempts=1", "f": "max_attempts=1 dead_letter=d"},
		},
		"tubes of failures lose nothing": {
			"[defaults]; expire_after='1h'; max_jobs=5; unique=true; max_attempts=1; dead_letter='dead'; hold_for='2h'; " +
				"[[tube]]; match='mail*'; concurrency=1; [[tube]]; match='*_high'; [[tube]]; match='failed_own'; max_jobs=7",
			map[string]string{
				"failed": "hold_for=2h", "a_failed": "hold_for=2h", "failed_high": "hold_for=2h",
				"mail_failed": "concurrency=1 hold_for=2h", "failed_own": "max_jobs=7 hold_for=2h",
				"a_high": "max_attempts=1 dead_letter=dead unique=true max_jobs=5 expire_after=1h hold_for=2h",
			},
		},
		"a target keeps its senders' history": {
			"[defaults]; keep_finished='1h'; expire_after='2h'; max_attempts=1; [[tube]]; match='a'; dead_letter='long'; keep_finished='9h'; " +
				"[[tube]]; match='b'; dead_letter='none'; keep_finished='0s'; [[tube]]; match='none'",
			map[string]string{
				"long": "max_attempts=1 keep_finished=9h", "none": "max_attempts=1 keep_finished=0s",
				"c": "max_attempts=1 expire_after=2h keep_finished=1h",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := mustLoad(t, lines(c.file))
			for name, want := range c.want {
				if got := settingsOf(set, name); got != want {
					t.Errorf("%s has %q, want %q", name, got, want)
				}
			}
		})
	}
}

func TestDefaultsBecomeThePoliciesThatOneWouldWrite(t *testing.T) {
	for short, long := range map[string]string{
		"[defaults]": "",
		"[defaults]; concurrency=2; [[tube]]; match='a'":             "[[tube]]; match='a'; concurrency=2; [[tube]]; match='*'; concurrency=2",
		"[defaults]; concurrency=2; [[tube]]; match='*'; rate='1/s'": "[[tube]]; match='*'; concurrency=2; rate='1/s'",
	} {
		if got, want := mustLoad(t, lines(short)), mustLoad(t, lines(long)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, want %+v", short, got, want)
		}
	}
}

func TestEachFaultWithDefaultsIsNamedOnce(t *testing.T) {
	const two = "; [[tube]]; match='a'; [[tube]]; match='b*'"
	for file, want := range map[string]string{
		"[[defaults]]":                 ":1: write [defaults], with one pair",
		"[defaults]; [defaults]":       ":2: the file already has [defaults]",
		"[defaults]; match='a'":        ":2: match: [defaults] applies to every tube",
		"[defaults]; what=false" + two: `:2: unknown key "what": [defaults] has max_attempts`,
		"[defaults]; max_attempts=0" + two + "; dead_letter='d'":                 ":2: max_attempts: want a whole number",
		"[defaults]; dead_letter='d'" + two:                                      ":2: dead_letter: without max_attempts",
		"[defaults]; ordered=true; concurrency=2" + two:                          ":3: concurrency: it contradicts",
		"[defaults]; keep_finished='1h'" + two + "; keep_finished=false":         `:7: keep_finished: want a time, or "0s"`,
		"[defaults]; group_by='g'; group_concurrency=2" + two + "; ordered=true": "add group_concurrency = false to the [[tube]] on line 6",
		"[defaults]; ordered=true" + two + "; concurrency=2":                     ":7: concurrency: it contradicts ordered = true, under which a tube without group_by has one job out at a time; that is the default on line 2",
	} {
		if _, err := load(t, lines(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %q", file, err, want)
		}
	}
}
