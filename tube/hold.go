package tube

// A reservation lasts for its job's time to run, or longer if the job's own timeout or its
// tube's HoldFor says so. A disconnect ends it all the same.

// timeoutMargin lets a worker whose job has met its timeout record that, and exit.
const timeoutMargin = 10 * Second

// setTimeout must follow the setting of the job's ttr. It spends no memory or disk on a
// timeout that the time to run covers.
func (js *jobStore) setTimeout(r ref, timeout uint32) {
	if timeout > 0 && seconds(timeout)+timeoutMargin > seconds(js.jobs.at(r).ttr) && !js.legacy.holdsForTTR {
		js.jobs.setNumber(timeoutColumn, r, int64(timeout))
	}
}

func (js *jobStore) timeout(r ref) uint32 { return uint32(js.jobs.number(timeoutColumn, r)) }

// holdTime returns how long a new reservation of a job lasts.
func (js *jobStore) holdTime(t *tube, r ref) Time {
	hold := max(seconds(js.jobs.at(r).ttr), t.policy().HoldFor)
	if timeout := js.timeout(r); timeout > 0 {
		return max(hold, seconds(timeout)+timeoutMargin)
	}
	return hold
}

// An Overrun tells that a client is about to lose a job, since its time is up.
type Overrun struct {
	Client uint64
	Job    *Job // valid only during the call
	Since  Time // when it was reserved
}

// SetOverrun has f told of each reservation that times out. It must not call the scheduler.
func (s *Scheduler) SetOverrun(f func(Overrun)) { s.store.overrun = f }

func (js *jobStore) reportOverrun(r ref) {
	if res := js.reservations.find(js.jobs.at(r).id); res != nil && js.overrun != nil {
		js.overrun(Overrun{res.client.id, js.describe(r), res.since})
	}
}
