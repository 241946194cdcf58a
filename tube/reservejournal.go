package tube

// A ReserveJournal is a Journal that tells apart the reservations which a restart can do without.
type ReserveJournal interface {
	Journal
	// Reserve is Update for such a reservation. With its record or without, the job comes
	// back ready and in its place, and no policy reads the attempt that the record adds.
	Reserve(job *Job) Receipt
}

// recordReservation follows a job's change from a state to Reserved.
func (js *jobStore) recordReservation(t *tube, r ref, from State) {
	journal, ok := js.journal.(ReserveJournal)
	// A reservation stops the clock of a job that expires.
	if p := t.policy(); !ok || from != Ready || p.countsAttempts() || p.ExpireAfter > 0 {
		js.recordStatus(r)
		return
	}
	js.setReceipt(r, journal.Reserve(js.describe(r)))
}
