package tube

import "fmt"

// The limits of rounds.
const (
	MaxRound  = maxRound
	ClaimTime = claimTime
)

// CheckRounds is Check for the rounds.
func (s *Scheduler) CheckRounds() error {
	watching, waiting, claims, bytes := map[string]int{}, map[*tube]int{}, map[*tube]int{}, int64(0)
	for _, c := range s.watchers.clients {
		for name := range c.WorksOn() {
			if watching[name]++; !s.Exists(name) {
				return fmt.Errorf("tube %s of client %d is gone", name, c.id)
			}
		}
		for st := range c.otherStops {
			if c.waiting {
				waiting[st.tube]++
			}
		}
		if t := c.round.claim; t != nil {
			if claims[t]++; c.waiting || c.position == 0 || c.alarm > s.now+claimTime {
				return fmt.Errorf("the claim of client %d does not end in time", c.id)
			}
		}
		bytes += c.round.bytes()
	}
	for name, t := range s.tubes.byName {
		if t.stats.Watching != watching[name] || t.visitors.waiting.len != waiting[t] || t.visitors.claims != claims[t] {
			return fmt.Errorf("tube %s miscounts its visitors", name)
		}
		if t.next(s.now) != 0 && waiting[t] > 0 && claims[t] < t.maxClaims() {
			return fmt.Errorf("tube %s has a job for which nobody was woken", name)
		}
	}
	if bytes != s.watchers.roundBytes {
		return fmt.Errorf("rounds of %d bytes are counted as %d", bytes, s.watchers.roundBytes)
	}
	return nil
}
