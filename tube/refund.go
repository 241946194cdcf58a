package tube

import "slices"

// An offer counts against the rates of its tube and its group at once, or more jobs
// could be on offer than those allow. One that is never accepted must give that back.

// refundOffer follows a job's leaving the state Reserved, and does nothing unless the
// job was on offer. The caller must then refresh its group, and rearm its tube.
func (lc *lifecycle) refundOffer(t *tube, r ref) {
	id := lc.jobs.at(r).id
	if lc.level < thirdLevel || !lc.store.isOffered(id) {
		return
	}
	at := lc.store.reservations.find(id).since
	if i, found := slices.BinarySearch(t.recentReserves, at); found {
		if lc.store.snapshot != nil { // it shares the array
			t.recentReserves = slices.Clone(t.recentReserves)
		}
		if t.recentReserves = slices.Delete(t.recentReserves, i, i+1); len(t.recentReserves) == 0 {
			t.recentReserves = nil
		}
		lc.watchers.maybeServe(t)
	}
	if g := lc.jobs.groupOf(r); g != nil && t.groups.recentReserves.remove(groupReserve{at, g.name}) {
		g.recent--
		lc.groups.bytes -= groupReserveBytes
	}
}
