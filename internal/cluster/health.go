package cluster

import "time"

// A Concern is what is wrong with a member, as its reports or their absence tell.
type Concern struct {
	Name   string
	Silent bool   // it has not answered for Timing.Absent
	Note   string // see Report
}

// health follows the members through the rounds of probes that every node makes.
type health struct {
	silentSince map[string]time.Time
	concerns    []Concern // replaced as a whole, since a Status shares it
}

func (h *health) endRound(probes []Probe, now time.Time, absent time.Duration) {
	was := h.silentSince
	h.silentSince, h.concerns = map[string]time.Time{}, nil
	for _, p := range probes {
		if p.Report != nil {
			if p.Report.Note != "" {
				h.concerns = append(h.concerns, Concern{Name: p.Name, Note: p.Report.Note})
			}
			continue
		}
		since, known := was[p.Name]
		if !known {
			since = now
		}
		if h.silentSince[p.Name] = since; now.Sub(since) >= absent {
			h.concerns = append(h.concerns, Concern{Name: p.Name, Silent: true})
		}
	}
}
