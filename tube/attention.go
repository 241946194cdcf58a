package tube

import "slices"

// This file answers what a diagnosis asks about a tube.

// HoldsFailures reports whether a tube is one in which jobs are set aside, and wait for a person
// and not for a worker.
func (s *Scheduler) HoldsFailures(name string) bool {
	if t := s.tubes.byName[name]; t != nil && t.head() != 0 && s.store.describe(t.head()).Origin != "" {
		return true
	}
	return sparesFailures("", name) || slices.ContainsFunc(s.tubes.policies.all, func(p Policy) bool { return p.DeadLetter == name || p.ExpireTo == name })
}

// Sources returns the names that a client may watch to get a tube's jobs: its own, and its pools'.
func (s *Scheduler) Sources(name string) []string {
	names := []string{name}
	if t := s.tubes.byName[name]; t != nil {
		for _, m := range t.memberships {
			if m.pool.Name != name {
				names = append(names, m.pool.Name)
			}
		}
	}
	return names
}
