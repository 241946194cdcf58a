package tube

import (
	"cmp"
	"slices"
	"strings"
)

// GroupLimits are the limits of one group. Zero sets none. Like a Policy, it is a format.
type GroupLimits struct {
	Concurrency, Rate int
	Period            Time
	MaxJobs           int
}

// A NamedGroup has limits of its own. Each that is set replaces the one for all groups.
type NamedGroup struct {
	Name string
	GroupLimits
}

// NamedGroups is sorted by name, and has none twice.
type NamedGroups []NamedGroup

// Search returns where a name is or belongs, and whether it is there.
func (all NamedGroups) Search(name string) (at int, found bool) {
	return slices.BinarySearchFunc(all, name, func(g NamedGroup, name string) int { return strings.Compare(g.Name, name) })
}

// own returns only the limits that are set for a name.
func (all NamedGroups) own(name string) GroupLimits {
	if at, found := all.Search(name); found {
		return all[at].GroupLimits
	}
	return GroupLimits{}
}

func (all NamedGroups) servesLike(other NamedGroups) bool {
	return slices.EqualFunc(all, other, func(a, b NamedGroup) bool {
		a.MaxJobs = b.MaxJobs
		return a == b
	})
}

// LimitsOfGroup returns the limits that apply to a group. It allows for nil.
func (p *Policy) LimitsOfGroup(name string) GroupLimits {
	if p == nil {
		return GroupLimits{}
	}
	rule := p.groupRule(new(legacy))
	return rule.limits(name)
}

func (rule *groupRule) limits(name string) GroupLimits {
	common := GroupLimits{rule.Concurrency, rule.Rate, rule.Period, rule.MaxJobs}
	if len(rule.named) == 0 {
		return common
	}
	own := rule.named.own(name)
	return GroupLimits{
		cmp.Or(own.Concurrency, common.Concurrency), cmp.Or(own.Rate, common.Rate),
		cmp.Or(own.Period, common.Period), cmp.Or(own.MaxJobs, common.MaxJobs),
	}
}

// recent returns how many reservations count against a group's rate.
func (rule *groupRule) recent(g *keyedGroup) int {
	switch {
	case len(rule.named) == 0 || rule.named.own(g.name).Rate == 0:
		return g.recent
	case g.meter == nil:
		return 0
	}
	return len(g.meter.times)
}

// A namedGroupTable lets a snapshot store once the NamedGroups that many tubes share.
type namedGroupTable struct {
	lists   []NamedGroups
	numbers map[*NamedGroup]int // by a list's first item, which spares comparing the others
}

func newNamedGroupTable() namedGroupTable { return namedGroupTable{numbers: map[*NamedGroup]int{}} }

// number counts from 1, and is zero for an empty list. It depends only on the lists' contents.
func (table *namedGroupTable) number(list NamedGroups) int {
	if len(list) == 0 {
		return 0
	}
	if table.numbers[&list[0]] == 0 {
		at := slices.IndexFunc(table.lists, func(other NamedGroups) bool { return slices.Equal(list, other) })
		if at < 0 {
			at, table.lists = len(table.lists), append(table.lists, list)
		}
		table.numbers[&list[0]] = at + 1
	}
	return table.numbers[&list[0]]
}
