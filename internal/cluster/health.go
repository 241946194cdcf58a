package cluster

import (
	"cmp"
	"slices"
	"time"

	"beanpole/internal/cluster/store"
)

// A Concern is what is wrong with a member, as its reports or their absence tell.
type Concern struct {
	Name   string
	Silent bool   // it has not answered for Timing.Absent
	Note   string // see Report
}

// A Contact is what a node has heard from a member.
type Contact struct {
	Peer
	Report  *Report   // the latest; nil if there has been none since this node started
	Heard   time.Time // when that came
	Problem string    // why the latest probe brought no report
	Missing bool      // it has not answered for Timing.Absent

	silentSince time.Time
}

// health follows the members through the rounds of probes that every node makes.
// Both fields are replaced as a whole, since other goroutines share them.
type health struct {
	contacts map[string]Contact // by name
	concerns []Concern
}

func (h *health) endRound(probes []Probe, roster store.Roster, now time.Time, absent time.Duration) {
	was := h.contacts
	h.contacts, h.concerns = map[string]Contact{}, nil
	for _, p := range probes {
		c := Contact{Report: p.Report, Heard: now}
		// A node that has lost its directory answers too, but is not the member that it was.
		if member, _ := roster.ByName(p.Name); p.Report == nil || p.Report.ID != member.ID {
			c = was[p.Name]
			c.Problem = cmp.Or(p.Problem, "the node at its address does not have its data")
			c.silentSince = cmp.Or(c.silentSince, now)
			if c.Missing = now.Sub(c.silentSince) >= absent; c.Missing {
				h.concerns = append(h.concerns, Concern{Name: p.Name, Silent: true})
			}
		} else if p.Report.Note != "" {
			h.concerns = append(h.concerns, Concern{Name: p.Name, Note: p.Report.Note})
		}
		h.contacts[p.Name] = c
	}
}

// Contacts returns the members in order of name, this node included. It asks nobody,
// so it needs no majority and never waits. A joining node has heard only itself.
func (n *Node) Contacts() []Contact {
	own := n.report.Load()
	var all []Contact
	for _, p := range append(peersOf(own.Roster), own.Peers...) {
		var c Contact
		if p.Name == own.Name {
			c = Contact{Report: own, Heard: time.Now()}
		} else if known := n.contacts.Load(); known != nil {
			c = (*known)[p.Name]
		}
		c.Peer = p
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Contact) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
