package tube

import "slices"

// A groupMeter has the reservations that count against a named group's own rate. They cannot
// be among the tube's recentReserves, which all have one period.
type groupMeter struct {
	group    *keyedGroup
	times    []Time // oldest first, and never empty; snapshots share the array
	due      Time   // when the oldest stops counting
	position int
}

func (m *groupMeter) Before(other *groupMeter) bool {
	return m.due < other.due || m.due == other.due && m.group.name < other.group.name
}

func (m *groupMeter) Position() *int { return &m.position }

// meterAlarm returns when the next reservation on a meter stops counting.
func (gs *groupSet) meterAlarm() Time {
	if m, ok := gs.meters.Min(); ok {
		return m.due
	}
	return Never
}

// rearmMeter makes a meter due at once if its group has lost its own rate.
func (gs *groupSet) rearmMeter(m *groupMeter) {
	m.due = m.times[0] + gs.rule.named.own(m.group.name).Period
	gs.meters.Set(m)
}

// rearmMeters follows a change of the rule.
func (gs *groupSet) rearmMeters() {
	for _, m := range slices.Collect(gs.meters.All()) {
		gs.rearmMeter(m)
	}
}

// meterImages returns the times on each meter, by its group's name.
func (gs *groupSet) meterImages() map[string][]Time {
	if gs.meters.Len() == 0 {
		return nil
	}
	images := map[string][]Time{}
	for m := range gs.meters.All() {
		images[m.group.name] = m.times
	}
	return images
}

// metered returns the times on the group's meter, if it has one.
func (g *keyedGroup) metered() []Time {
	if g.meter == nil {
		return nil
	}
	return g.meter.times
}

// setMetered replaces those times. The group must then be refreshed, and its tube rearmed.
func (gi *groupIndex) setMetered(t *tube, g *keyedGroup, times []Time) {
	gi.bytes += int64(len(times)-len(g.metered())) * groupReserveBytes
	if g.meter == nil {
		g.meter = &groupMeter{group: g}
	}
	if g.meter.times = times; len(times) > 0 {
		t.groups.rearmMeter(g.meter)
		return
	}
	t.groups.meters.Remove(g.meter)
	g.meter = nil
}

// refundMeter takes the reservation of some time off a group's meter, if it is there.
func (gi *groupIndex) refundMeter(t *tube, g *keyedGroup, at Time) (found bool) {
	times := g.metered()
	i, found := slices.BinarySearch(times, at)
	if found {
		gi.setMetered(t, g, slices.Concat(times[:i], times[i+1:]))
	}
	return found
}
