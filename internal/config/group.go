package config

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"beanpole/tube"
)

// checkGroups checks the keys that divide a tube's jobs into groups, and order them.
//
// A group's limit may be above the tube's own. It then does nothing, but lowering the
// tube's limit for a while should not take more edits than that.
func (s *section) checkGroups(p *tube.Policy) {
	if s.values["group_by"].kind != unstable.Array && len(p.GroupBy) == 1 && strings.Contains(p.GroupBy[0], ",") {
		s.refuse("group_by", `write several fields as a list, as in ["tenant", "shop"]`)
	}
	grouped := s.has("group_by")
	for _, limit := range []string{"concurrency", "rate", "max_jobs"} {
		if !grouped && s.has("group_"+limit) {
			s.refuse("group_"+limit, "without group_by there are no groups; "+limit+" limits the whole tube")
		}
	}
	if !p.Ordered {
		return
	}
	if p.ReleaseToBack {
		s.refuse("release_to_back", "it contradicts ordered = true, under which a released job stays first")
	}
	if grouped && p.GroupConcurrency > 1 {
		s.refuse("group_concurrency", "it contradicts ordered = true, under which a group has one job out at a time")
	}
	if !grouped && p.Concurrency > 1 {
		s.refuse("concurrency", "it contradicts ordered = true, under which a tube without group_by has one job out at a time")
	}
}
