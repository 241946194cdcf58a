package supervisor

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Supervisors need no coordinator. Each publishes its status as the name of its connection,
// reads the others' from the list of connections, and divides the need in the same way.

// A status is what a supervisor tells the others.
type status struct {
	id       string
	workers  int // that it runs, or is about to
	min, max int // max is lower than its limit while it cannot start workers
	beat     int // rises with each publication
}

const statusFormat = "supervise %s tubes=%s workers=%d min=%d max=%d beat=%d"

// teamOf is the same for supervisors of the same tubes.
func teamOf(tubes []string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(tubes, " "))))
}

func (s status) name(team string) string {
	return fmt.Sprintf(statusFormat, s.id, team, s.workers, s.min, s.max, s.beat)
}

func scanStatus(name string) (s status, team string, ok bool) {
	_, err := fmt.Sscanf(name, statusFormat, &s.id, &team, &s.workers, &s.min, &s.max, &s.beat)
	return s, team, err == nil && min(s.workers, s.min, s.max) >= 0
}

func parseStatus(name, team string) (status, bool) {
	s, its, ok := scanStatus(name)
	return s, ok && its == team
}

// A Size is how many workers a supervisor runs, and its limits.
type Size struct {
	Workers int `json:"workers"`
	Min     int `json:"min"`
	Max     int `json:"max"`
}

// SizeOf reads the name of a connection. It returns nil unless that is a supervisor's.
func SizeOf(name string) *Size {
	if s, _, ok := scanStatus(name); ok {
		return &Size{s.workers, s.min, s.max}
	}
	return nil
}

// silence is how long a supervisor may publish nothing before the others take over its share.
// The connection of one that is frozen, or whose host has died, stays open for far longer.
const silence = 4 * time.Second

// A roster remembers when each supervisor's beat was first seen.
type roster map[string]sighting

type sighting struct {
	status
	since time.Time
}

// update returns those of the listed supervisors that are alive.
func (r roster) update(now time.Time, listed []status) (alive []status) {
	latest := map[string]status{} // one that has reconnected may be listed twice
	for _, s := range listed {
		if s.beat >= latest[s.id].beat {
			latest[s.id] = s
		}
	}
	maps.DeleteFunc(r, func(id string, old sighting) bool { return latest[id] != old.status })
	for id, s := range latest {
		if _, known := r[id]; !known {
			r[id] = sighting{s, now}
		}
		if now.Sub(r[id].since) < silence {
			alive = append(alive, s)
		}
	}
	return alive
}

// excuse is for a time without jobs, when nobody beats. Those that were alive stay so.
func (r roster) excuse(now time.Time) {
	for id, s := range r {
		if now.Sub(s.since) < silence {
			r[id] = sighting{s.status, now}
		}
	}
}

// share returns how many workers a supervisor should have. Each gets its minimum, and the
// rest goes to those with the fewest, up to their maximum. Nobody grows while the others
// cover the need, so a newcomer replaces no worker.
func share(need int, own status, others []status) int {
	all := append(slices.Clone(others), own)
	slices.SortFunc(all, func(a, b status) int { return strings.Compare(a.id, b.id) })
	left, uncovered := need, need
	for _, s := range all {
		left, uncovered = left-s.min, uncovered-s.workers
	}
	due := own.min
	for level := 0; level < own.max && left > 0; level++ {
		for _, s := range all {
			if left > 0 && s.min <= level && level < s.max {
				if left--; s.id == own.id {
					due++
				}
			}
		}
	}
	if uncovered >= 0 { // every worker is needed where it is
		return max(own.workers, own.min, min(due, own.workers+uncovered))
	}
	// Only those above their due give workers up, and never more than are spare.
	return max(own.min, min(due, own.workers), own.workers+uncovered)
}
