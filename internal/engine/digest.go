package engine

import (
	"fmt"
	"hash/fnv"
)

// Digest returns a hash of the engine's whole state, for telling whether two
// copies agree. It reads every job.
//
// It looks at the engine itself and not at a Snapshot, so that it shows what a
// snapshot leaves out.
func (e *Engine) Digest() uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, e.scheduler.Digest(e.bodies.ForSnapshot()), e.level, e.lastClient, e.clusterDrains, e.counts)
	for _, one := range e.timetable.schedules {
		fmt.Fprintln(hash, one.Name, one.Times.Checksum(), one.Tube, one.Priority, one.TTR, string(one.Body))
	}
	for s := range e.sessions.after(0) {
		fmt.Fprintln(hash, s.Client(), s.origin, s.origin.Peer.Names, s.permit, s.opened, s.byID, s.noWait)
		fmt.Fprintln(hash, e.sharedPuts(s), s.told, s.ended)
		if w := s.sweep; w != nil { // its filter follows from the text, and has pointers
			fmt.Fprintln(hash, w.Sweep, w.word, w.Selection)
		}
	}
	return hash.Sum64()
}
