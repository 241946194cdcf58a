package tube

// A jobStore keeps what belongs to each job beside its row in the table: its body,
// its origin, its unique key and its reservation. It changes no job's state.
type jobStore struct {
	*common
	tubes *tubeSet

	nextID, nextOrder uint64

	bodies   bodies
	origins  map[uint64]string // of dead letters, by job id
	cache    cache
	damage   map[uint64]damage // by job id
	deferred []deferral
	view     Job // what callers are handed

	keys     keyIndex
	lastSalt uint64

	reservations     reservationIndex
	freeReservations []*reservation

	snapshot *Snapshot // the one being written, if any
}

func newJobStore(c *common, tubes *tubeSet) *jobStore {
	return &jobStore{
		common: c, tubes: tubes, nextID: 1, nextOrder: 1,
		bodies:  bodies{large: largeBodies{byID: map[uint64][]byte{}}},
		origins: map[uint64]string{}, damage: map[uint64]damage{},
		keys: newKeyIndex(&c.jobs), reservations: newReservationIndex(),
	}
}

func (js *jobStore) takeOrder() uint64 {
	js.nextOrder++
	return js.nextOrder - 1
}

// create stores a job that is in no queue yet. The caller must give it its body.
func (js *jobStore) create(id uint64, t *tube) (ref, *job) {
	r := js.jobs.add(id)
	j := js.jobs.at(r)
	j.tube = t.number
	return r, j
}

// describe fills the view with all of a job but its body.
func (js *jobStore) describe(r ref) *Job {
	j := js.jobs.at(r)
	js.view = Job{
		ID: j.id, Tube: js.tubes.tubeOf(j).name, Origin: js.origins[j.id], Created: j.created, TTR: j.ttr,
		Status: js.status(r), Size: j.size, Receipt: js.receipt(r),
	}
	if j.absent() {
		js.view.Absent, js.view.Damage = js.lacksBody(j), js.damage[j.id].Damage
	}
	if g := js.jobs.groupOf(r); g != nil {
		js.view.Group = g.name
	}
	return &js.view
}

// describeWithBody fills the view with all of a job. It returns nil if r is zero.
func (js *jobStore) describeWithBody(r ref) *Job {
	if r == 0 {
		return nil
	}
	j := js.jobs.at(r)
	view := js.describe(r)
	view.Body, _ = js.body(j)
	view.Shared = j.size > maxReused
	view.Lent = js.bodies.large.lends && j.size > maxPooled && !view.Shared && !j.absent()
	return view
}
