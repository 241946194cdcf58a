package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestPoolFaults(t *testing.T) {
	const head = "[[pool]]\nname = 'all'\n"
	var many strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&many, "'t%d',", i)
	}
	for text, want := range map[string]string{
		head:                                                        ":1: this [[pool]] lacks tubes",
		"[[pool]]\ntubes = ['a']":                                   ":1: this [[pool]] lacks name",
		"[[pool]]\nname = 'a*'\ntubes = ['a']":                      `:2: name: "a*" is not a tube's name`,
		head + "tubes = []":                                         ":3: tubes: want one or more strings",
		head + "tubes = 'a'":                                        ":3: tubes: want one or more strings",
		head + "tubes = ['high,low']":                               `:3: tubes: "high,low" has a comma`,
		head + "tubes = ['a b*']":                                   `:3: tubes: "a b*" can match no tube`,
		head + "tubes = ['a', 'a']":                                 `:3: tubes: "a" is listed twice`,
		head + "tubes = ['a*', 'ab*']":                              `:3: tubes: "ab*" would never apply, since "a*" comes first`,
		head + "tubes = [" + many.String() + "]":                    ":3: tubes: the pools have more than 1000 entries",
		head + "tubes = ['a', 'b']\nweights = [1]":                  ":4: weights: want one for each entry of tubes: 2, not 1",
		head + "tubes = ['a']\nweights = [0]":                       ":4: weights: want whole numbers from 1 to 10000",
		head + "tubes = ['a']\nweights = [0.5]":                     ":4: weights: want whole numbers",
		head + "tubes = ['a']\nweights = ['1']":                     ":4: weights: want whole numbers",
		head + "tubes = ['a']\nweights = 1":                         ":4: weights: want whole numbers",
		head + "tubes = ['a']\nweight = [1]":                        `:4: unknown key "weight": [[pool]] has name, tubes, weights`,
		head + "tubes = ['a']\n" + head + "tubes = ['b']":           `:5: name: "all" is taken by the pool on line 2`,
		head + "tubes = ['b']\n[[pool]]\nname = 'b'\ntubes = ['c']": `:3: tubes: "b" is the pool on line 5`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.100q: got %v, want only %q", text, err, want)
		}
	}
}

func TestPoolEntriesThatAPatternLeaves(t *testing.T) {
	set := mustLoad(t, "[[pool]]\nname = 'all'\ntubes = ['all', '*', 'low', 'failed*']")
	if got := strings.Join(set.Pools[0].Tubes, " "); got != "all * low failed*" {
		t.Errorf("got %q", got)
	}
}
