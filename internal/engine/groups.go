package engine

import (
	"cmp"

	"beanpole/protocol"
	"beanpole/tube"
)

// A group's name is a part of its jobs' bodies, so only a client that may peek at
// those gets to see it.

func listGroups(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.existingTube(s, cmd)
	if !ok {
		return
	}
	stats, _ := e.scheduler.TubeStats(name)
	left := cmp.Or(cmd.Count, defaultPage)
	for group := range e.scheduler.Groups(name) {
		e.document.Entry()
		e.addGroup(&group, stats.Gate)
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
	stats, _ := e.scheduler.TubeStats(name)
	e.addGroup(&group, stats.Gate)
	s.replyDocument(&e.document)
}

func (e *Engine) addGroup(group *tube.GroupStats, tubeGate tube.Gate) {
	d := &e.document
	d.Text("name", group.Name)
	for state, count := range group.Jobs {
		d.Number(tube.State(state).String(), uint64(count))
	}
	d.Number("oldest", wholeSeconds(group.Oldest))
	d.Literal("held-back", groupHeldBack(group.Gate, tubeGate))
}

// groupHeldBack names a group's own gate, or else the one that closes its whole tube.
func groupHeldBack(own, ofTube tube.Gate) string {
	switch {
	case own == tube.AtConcurrency, own == tube.AtRate:
		return "group-" + own.String() // the plain words stand for the tube's limits
	case own != tube.Open, ofTube == tube.AtGroupLimits: // the latter only sums up the other groups
		return own.String()
	}
	return ofTube.String()
}
