package tube

// A roundImage is a round as a snapshot stores it. See image.go.
type roundImage struct {
	Stops           []stopImage
	Known           bool
	Visits, LastJob uint64
	Claim           string
	ClaimEnds       Time
}

type stopImage struct {
	Tube      string
	Barred    bool
	LastVisit uint64
}

// roundImage returns nil for a client that has no stops.
func (c *Client) roundImage() *roundImage {
	r := &c.round
	if len(r.stops) == 0 {
		return nil
	}
	m := &roundImage{Known: r.known, Visits: r.visits, LastJob: r.lastJob}
	for _, st := range r.stops {
		m.Stops = append(m.Stops, stopImage{st.name, st.barred, st.lastVisit})
	}
	if r.claim != nil {
		m.Claim, m.ClaimEnds = r.claim.name, c.alarm
	}
	return m
}

// restoreRound must come before the client starts waiting.
func (ws *watchers) restoreRound(c *Client, m *roundImage) {
	if m == nil {
		return
	}
	r := &c.round
	r.visits, r.lastJob = m.Visits, m.LastJob
	for _, one := range m.Stops {
		r.stops = append(r.stops, &stop{watch{client: c, barred: one.Barred}, one.Tube, one.LastVisit})
	}
	ws.setKnown(c, m.Known)
	ws.roundBytes += r.bytes()
	if st := r.stopNamed(m.Claim); st != nil && r.known {
		ws.startClaim(c, st.tube, m.ClaimEnds)
	}
}
