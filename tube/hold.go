package tube

// A reservation lasts for its job's time to run, or longer if the job's own timeout or its
// tube's HoldFor says so. A disconnect ends it all the same.
//
// The timeout follows from the body, so no journal or snapshot has it. It is read whenever
// a body comes in, and jobs that an earlier release stored have it too.

// timeoutMargin lets a worker whose job has met its timeout record that, and exit.
const timeoutMargin = 10 * Second

// SetTimeout is for a restored job whose body the snapshot lacked. See Config.TimeoutOf.
func (s *Scheduler) SetTimeout(id uint64, timeout uint32) {
	if r := s.jobs.find(id); r != 0 {
		s.store.setTimeout(r, timeout)
	}
}

// readTimeout must follow the setting of the job's ttr.
func (js *jobStore) readTimeout(r ref, body []byte) {
	if js.timeoutOf != nil {
		js.setTimeout(r, js.timeoutOf(body))
	}
}

// setTimeout spends no memory on a timeout that the time to run covers.
func (js *jobStore) setTimeout(r ref, timeout uint32) {
	if hold := seconds(timeout) + timeoutMargin; timeout > 0 && hold > seconds(js.jobs.at(r).ttr) {
		js.jobs.setNumber(holdColumn, r, int64(hold))
	}
}

// holdTime returns how long a new reservation of a job lasts.
func (js *jobStore) holdTime(t *tube, r ref) Time {
	ttr := seconds(js.jobs.at(r).ttr)
	if js.legacy.holdsForTTR {
		return ttr
	}
	return max(ttr, t.policy().HoldFor, Time(js.jobs.number(holdColumn, r)))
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
