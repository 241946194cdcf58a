package tube

// A jobStore keeps what belongs to each job beside its row in the table: its origin,
// its unique key and its reservation. It changes no job's state.
type jobStore struct {
	*common
	tubes *tubeSet

	nextID, nextOrder uint64

	origins map[uint64]string // of dead letters, by job id
	index   keyIndex
	view    Job // what callers are handed

	reservations     reservationIndex
	freeReservations []*reservation

	overrun func(Overrun) // likewise

	snapshot *Snapshot // the one being written, if any
}

func newJobStore(c *common, tubes *tubeSet) *jobStore {
	return &jobStore{
		common: c, tubes: tubes, nextID: 1, nextOrder: 1,
		origins: map[uint64]string{}, index: newKeyIndex(&c.jobs), reservations: newReservationIndex(),
	}
}

func (js *jobStore) takeOrder() uint64 {
	js.nextOrder++
	return js.nextOrder - 1
}

// create stores a job that is in no queue yet.
func (js *jobStore) create(id uint64, t *tube) (ref, *job) {
	r := js.jobs.add(id)
	j := js.jobs.at(r)
	j.tube = t.number
	return r, j
}

// describe fills the view with a job. It returns nil if r is zero.
func (js *jobStore) describe(r ref) *Job {
	if r == 0 {
		return nil
	}
	j, v := js.jobs.at(r), &js.view
	t := js.tubes.tubeOf(j)
	v.ID, v.Tube, v.Origin, v.Created, v.TTR, v.Size = j.id, t.name, js.origins[j.id], j.created, j.ttr, j.size
	v.Timeout = js.timeout(r)
	js.readStatus(r, &v.Status)
	v.Expires, v.Receipt = js.mayExpire(t, j.id), js.receipt(r)
	if v.Keys = (Keys{}); t.groups != nil || js.jobs.keyChunks > 0 {
		v.Keys = js.keysOf(t, r)
	}
	return v
}
