package tube

// A tubeCopy is a tube as a snapshot holds it until it is written. All tubes are copied in one
// step, whose time goes with the bytes that it allocates, so a plain tube takes a fifth of a tubeImage.
type tubeCopy struct {
	name          string
	puts, deletes uint64
	jobs          [states]uint32

	urgent, using, watching, waiting uint32

	whole *tubeImage // nil if the other fields tell all
}

func (ts *tubeSet) copies(named *namedGroupTable) []tubeCopy {
	all := make([]tubeCopy, 0, len(ts.byName))
	for t := ts.created.end[before]; t != nil; t = t.neighbours[after] {
		s := &t.stats
		c := tubeCopy{
			name: t.name, puts: s.Puts, deletes: s.Deletes,
			urgent: uint32(s.Jobs.Urgent), using: uint32(s.Using), watching: uint32(s.Watching), waiting: uint32(s.Waiting),
		}
		for state, n := range s.Jobs.ByState {
			c.jobs[state] = uint32(n)
		}
		rules, pools := t.rulesImage(named), ts.pools.membershipImages(t)
		if rules != nil || pools != nil || t.resumeAt != 0 || t.keepsPause || t.recentReserves != nil || t.overdraft != 0 || c.stats() != *s {
			// Times are only ever appended to recentReserves, so the slice needs no copy.
			c.whole = &tubeImage{t.name, *s, t.resumeAt, t.keepsPause, t.recentReserves, t.overdraft, rules, pools}
		}
		all = append(all, c)
	}
	return all
}

func (c *tubeCopy) stats() TubeStats {
	s := TubeStats{Puts: c.puts, Deletes: c.deletes, Using: int(c.using), Watching: int(c.watching), Waiting: int(c.waiting)}
	for state, n := range c.jobs {
		s.Jobs.ByState[state] = int(n)
	}
	s.Jobs.Urgent = int(c.urgent)
	return s
}

// withTubes returns the image as it is stored. It does not touch the scheduler.
func (m *image) withTubes() *image {
	stored := *m
	stored.Tubes = make([]tubeImage, len(m.copies))
	for i := range m.copies {
		if c := &m.copies[i]; c.whole != nil {
			stored.Tubes[i] = *c.whole
		} else {
			stored.Tubes[i] = tubeImage{Name: c.name, Stats: c.stats()}
		}
	}
	return &stored
}
