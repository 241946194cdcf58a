package engine

import (
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

func TestGroupsExpiryAndMaxBytesNeedTheSecondLevel(t *testing.T) {
	old := tube.Policy{Match: "a", UniqueBy: "id", Concurrency: 1, MaxAttempts: 1, DeadLetter: "b"}
	if got := LevelOfRules(rules.Set{Policies: []tube.Policy{old}}); got != FirstLevel {
		t.Errorf("%+v needs level %d", old, got)
	}
	for _, p := range []tube.Policy{{UniqueByAlso: []string{"id"}}, {GroupBy: []string{"id"}}, {Ordered: true}, {ExpireAfter: 1}, {MaxBytes: 1}} {
		if got := LevelOfRules(rules.Set{Policies: []tube.Policy{old, p}}); got != SecondLevel {
			t.Errorf("%+v needs level %d", p, got)
		}
	}
}

func TestAlternativePathsNeedTheThirdLevel(t *testing.T) {
	for _, p := range []tube.Policy{{UniqueBy: "a|b"}, {UniqueBy: "a", UniqueByAlso: []string{"b|c"}}, {GroupBy: []string{"a", "b|c"}}} {
		if got := LevelOfRules(rules.Set{Policies: []tube.Policy{{Ordered: true}, p}}); got != ThirdLevel {
			t.Errorf("%+v needs level %d", p, got)
		}
	}
}
