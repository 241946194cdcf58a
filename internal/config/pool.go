package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"beanpole/tube"
)

// maxEntries bounds those of all pools together, since a new tube is tried against each.
const maxEntries = 1000

// poolLines tells where a pool's keys are.
type poolLines struct{ name, tubes int }

func (r *reader) addPool(s *section) {
	var p tube.Pool
	s.require("name", "tubes")
	s.text("name", func(name string) error {
		if earlier := r.poolNamed(name); earlier >= 0 {
			return fmt.Errorf("%.60q is taken by the pool on line %d", name, r.poolLines[earlier].name)
		}
		p.Name = name
		return checkTube(name)
	})
	s.texts("tubes", func(entry string) error {
		if r.poolEntries++; r.poolEntries > maxEntries {
			return fmt.Errorf("the pools have more than %d entries in all; a pattern such as \"tenant-*\" counts as one", maxEntries)
		}
		err := checkEntry(entry, p.Tubes)
		p.Tubes = append(p.Tubes, entry)
		return err
	})
	s.read("weights", func(v value) (err error) {
		p.Weights, err = parseWeights(v)
		return err
	})
	if s.isValid("tubes") && s.isValid("weights") && len(p.Weights) != len(p.Tubes) {
		s.refuse("weights", fmt.Sprintf("want one for each entry of tubes: %d, not %d", len(p.Tubes), len(p.Weights)))
	}
	r.rules.Pools = append(r.rules.Pools, p)
	r.poolLines = append(r.poolLines, poolLines{s.values["name"].line, s.values["tubes"].line})
}

func (r *reader) poolNamed(name string) int {
	return slices.IndexFunc(r.rules.Pools, func(p tube.Pool) bool { return p.Name != "" && p.Name == name })
}

func checkEntry(entry string, earlier []string) error {
	switch {
	case slices.Contains(earlier, entry):
		return fmt.Errorf("%.60q is listed twice", entry)
	case strings.Contains(entry, ","):
		return fmt.Errorf(`%.60q has a comma: give each tube its own quotes, as in ["high", "low"]`, entry)
	case !strings.Contains(entry, "*"):
		return checkTube(entry)
	}
	if i := slices.IndexFunc(earlier, func(pattern string) bool { return tube.Shadows(pattern, entry) }); i >= 0 {
		return fmt.Errorf("%.60q would never apply, since %q comes first", entry, earlier[i])
	}
	return checkPattern(entry)
}

func parseWeights(v value) (weights []int, err error) {
	invalid := fmt.Errorf("want whole numbers from 1 to %d in brackets, without quotes, as in [3, 1]", tube.MaxWeight)
	for _, item := range v.items {
		n, err := strconv.ParseInt(item.text, 0, 64)
		if item.kind != unstable.Integer || err != nil || n < 1 || n > tube.MaxWeight {
			return nil, invalid
		}
		weights = append(weights, int(n))
	}
	if weights == nil {
		return nil, invalid
	}
	return weights, nil
}

// refuseNestedPools notes a fault for each entry that names another pool.
func (r *reader) refuseNestedPools() {
	for i, p := range r.rules.Pools {
		for _, entry := range p.Tubes {
			if other := r.poolNamed(entry); other >= 0 && other != i {
				r.faultf(r.poolLines[i].tubes, "tubes: %.60q is the pool on line %d, and a pool cannot be in another; list its tubes here",
					entry, r.poolLines[other].name)
			}
		}
	}
}
