package config_test

import (
	"slices"
	"strings"
	"testing"
)

func TestAlternativePathsMayHaveSpacesBetweenThem(t *testing.T) {
	got := mustLoad(t, aTube+"group_by = ['a.b | c.0', '''\n  d |\n  e\n''']").Policies[0].GroupBy
	if want := []string{"a.b|c.0", "d|e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFaultsOfAlternativePaths(t *testing.T) {
	for value, want := range map[string]string{
		`'a|'`:             `"a|" is not a field's name`,
		`'a || b'`:         "is not a field's name",
		`'a.|b'`:           "is not a field's name",
		`['a|b', 'a | b']`: `"a|b" is listed twice`,
		`['x', '` + strings.Repeat("a|", 15) + `b']`: "more than 16 paths",
	} {
		if _, err := load(t, aTube+"unique_by = "+value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", value, err, want)
		}
	}
}
