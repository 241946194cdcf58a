package engine

import (
	"cmp"

	"beanpole/internal/config/rules"
	"beanpole/protocol"
	"beanpole/tube"
)

// maxGroupPauses is for all tubes together. Like maxTubes, it is no setting.
const maxGroupPauses = 10_000

// A group's name is a part of its jobs' bodies, so only a client that may peek at
// those gets to see it.

func listGroups(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.existingTube(s, cmd)
	if !ok {
		return
	}
	stats, _ := e.scheduler.LastingStats(name)
	left := cmp.Or(cmd.Count, defaultPage)
	for group := range e.scheduler.Groups(name) {
		e.document.Entry()
		e.addGroup(&group, &stats)
		if left--; left == 0 {
			break
		}
	}
	s.replyEntries(&e.document)
}

func describeGroup(e *Engine, s *Session, cmd *protocol.Command) {
	name := e.scheduler.Intern(cmd.Tube)
	group, ok := e.scheduler.Group(name, string(cmd.Group))
	if !ok {
		s.reply(protocol.NotFound)
		return
	}
	stats, _ := e.scheduler.LastingStats(name)
	e.addGroup(&group, &stats)
	s.replyDocument(&e.document)
}

func (e *Engine) addGroup(group *tube.GroupStats, ofTube *tube.TubeStats) {
	d := &e.document
	d.Text("name", group.Name)
	for state, count := range group.Jobs {
		d.Number(tube.State(state).String(), uint64(count))
	}
	d.Number("oldest", wholeSeconds(group.Oldest))
	d.Literal("held-back", groupHeldBack(group.Gate, ofTube.Gate))
	if group.Pause > 0 {
		d.Number("pause", uint64(group.Pause))
		d.Number("pause-time-left", wholeSeconds(group.PauseLeft))
	}
	limits := ofTube.Policy.LimitsOfGroup(group.Name)
	if limits.Concurrency > 0 {
		d.Number("limit-concurrency", uint64(limits.Concurrency))
	}
	if limits.Rate > 0 {
		d.Text("limit-rate", rules.FormatRate(limits.Rate, limits.Period))
	}
	if limits.MaxJobs > 0 {
		d.Number("limit-max-jobs", uint64(limits.MaxJobs))
	}
}

// pauseGroup refuses a pause that could hold nothing back. It ends any pause, also one
// from before a change of policy.
func pauseGroup(e *Engine, s *Session, cmd *protocol.Command) {
	name, group := e.scheduler.Intern(cmd.Tube), string(cmd.Group)
	policy, paused := e.scheduler.Policy(name), e.scheduler.IsGroupPaused(name, group)
	switch resumes := paused && cmd.Seconds == 0; {
	case !resumes && (policy == nil || len(policy.GroupBy) == 0):
		s.reply(protocol.NotFound)
	case !paused && cmd.Seconds > 0 && e.scheduler.GroupPauseCount() >= maxGroupPauses:
		s.refuse(Refusal{Cause: TooManyPauses, Limit: maxGroupPauses})
	default:
		e.scheduler.PauseGroup(name, group, cmd.Seconds)
		s.reply(protocol.Paused)
	}
}

// groupHeldBack names a group's own gate, or else the one that closes its whole tube.
func groupHeldBack(own, ofTube tube.Gate) string {
	switch {
	case own == tube.Paused, own == tube.AtConcurrency, own == tube.AtRate:
		return "group-" + own.String() // the plain words stand for the tube's limits
	case own != tube.Open, ofTube == tube.AtGroupLimits: // the latter only sums up the other groups
		return own.String()
	}
	return ofTube.String()
}
