package engine

import "beanpole/tube"

// WorkerCounts are figures about the connections that have tried to reserve.
type WorkerCounts struct {
	// Idle are those that hold no job, whether they wait in a reserve or poll.
	Idle int
	// Lost are those that have been silent since a job was taken from them, by that job's
	// tube. They are not idle.
	Lost map[string]int
	// OfDefault are those that work on the default tube. Its other watchers, such as
	// producers, never chose to.
	OfDefault int
}

// CountWorkers adds to the counts those sessions that follow a client, until it has looked
// at about as many sessions and watches as the budget. It returns the client after which
// to go on, or zero at the end.
func (e *Engine) CountWorkers(counts *WorkerCounts, after uint64, budget int) (next uint64) {
	for s := range e.sessions.after(after) {
		if s.hasReserved() {
			if s.lost.job != 0 {
				if counts.Lost == nil {
					counts.Lost = map[string]int{}
				}
				counts.Lost[s.lost.tube]++
			} else if s.Held() == 0 {
				counts.Idle++
			}
			for name := range s.client.WorksOn() {
				if budget--; name == tube.DefaultTube {
					counts.OfDefault++
					break
				}
			}
		}
		if budget--; budget <= 0 {
			return s.Client()
		}
	}
	return 0
}
