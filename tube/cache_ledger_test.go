package tube_test

import (
	"cmp"
	"slices"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// A slowLedger judges what a slowDisk's scheduler does. Its model has the scheduler's
// jobs as last seen, but with the bodies that were put, and the groups that those give.
type slowLedger struct {
	*model
	t      *rapid.T
	bodies map[uint64][]byte
	seen   map[string]int

	gone     map[uint64]bool
	failed   map[uint64]bool // a read of the job has, so its keys may be unknown
	grants   map[uint64]uint32
	reserves map[string][]tube.Time // by tube, under the present policies
	offers   map[uint64]slowOffer   // those of them that are not accepted yet, by job
}

type slowOffer struct {
	tube string
	at   tube.Time
}

func newSlowLedger(t *rapid.T, bodies map[uint64][]byte, seen map[string]int) *slowLedger {
	return &slowLedger{
		model: newModel(start), t: t, bodies: bodies, seen: seen,
		gone: map[uint64]bool{}, failed: map[uint64]bool{}, grants: map[uint64]uint32{},
	}
}

func (l *slowLedger) setPolicies(policies []tube.Policy) {
	l.policies, l.reserves, l.offers = policies, map[string][]tube.Time{}, map[uint64]slowOffer{}
}

func (l *slowLedger) observe(e *tube.Event) {
	switch id := e.Job.ID; {
	case e.Kind == tube.EventReserve:
		if l.grants[id]++; l.offers[id].tube == e.Job.Tube {
			delete(l.offers, id)
		}
	case e.Kind == tube.EventDelete:
		l.gone[id] = true
	case e.Kind == tube.EventExpire && e.To == "":
		l.gone[id] = true
		l.seen["expiry"]++
		equal(l.t, "the observer gets the body of a job that expires", l.failed[id] || string(e.Job.Body) == string(l.bodies[id]), true)
	}
}

func (l *slowLedger) granted(s *tube.Scheduler, id uint64, body string) {
	job := s.Describe(id)
	equal(l.t, "a worker gets the body that was put", body == string(l.bodies[id]), true)
	equal(l.t, "the time to run starts at the handover", job.At, s.Now()+span(job.TTR))
}

// duplicates has a zero for each whose key may be unknown.
func (l *slowLedger) duplicates(name, body string) (ids []uint64) {
	for _, j := range l.model.duplicates(name, body) {
		if ids = append(ids, j.ID); l.failed[j.ID] {
			ids[len(ids)-1] = 0
		}
	}
	return ids
}

func (l *slowLedger) check(s *tube.Scheduler) {
	before, settled := *l.model, !s.ChangesRules()
	l.now, l.jobs = s.Now(), nil
	for id := uint64(1); id <= s.LastID(); id++ {
		job := s.Describe(id)
		if equal(l.t, "a job is gone only if it was deleted or has expired", job == nil, l.gone[id]); job == nil {
			continue
		}
		equal(l.t, "only a handover counts as a reservation", job.Reserves, l.grants[id])
		old := before.job(id)
		j := &modelJob{facts: facts{ID: id, Tube: job.Tube, State: job.State, Reserves: job.Reserves}}
		if old != nil {
			j.Body = old.Body
		} else {
			j.Body = string(l.bodies[id])
		}
		j.Group, l.jobs = l.groupFor(j.Tube, j.Body[:min(len(j.Body), 30)]), append(l.jobs, j)
		group := job.Group
		if stats, _ := s.TubeStats(j.Tube); settled && stats.Gate == tube.Open && !l.failed[id] {
			equal(l.t, "the group of a job in an open tube", group, j.Group)
		}
	}
	l.forgetWithdrawnOffers()
	for _, j := range inState(l.jobs, tube.Reserved) {
		old := cmp.Or(before.job(j.ID), new(modelJob))
		if old.State == tube.Reserved {
			continue
		}
		if l.judgeReservation(s, j, settled); j.Reserves == old.Reserves {
			l.offers[j.ID] = slowOffer{j.Tube, l.now}
		}
	}
}

// forgetWithdrawnOffers takes those out of the reservations that count against a rate.
func (l *slowLedger) forgetWithdrawnOffers() {
	for id, offer := range l.offers {
		if j := l.job(id); j != nil && j.State == tube.Reserved && j.Tube == offer.tube {
			continue
		}
		delete(l.offers, id)
		if i := slices.Index(l.reserves[offer.tube], offer.at); i >= 0 {
			l.reserves[offer.tube] = slices.Delete(l.reserves[offer.tube], i, i+1)
		}
	}
}

// judgeReservation is for a job that has just been granted or offered.
func (l *slowLedger) judgeReservation(s *tube.Scheduler, j *modelJob, settled bool) {
	p := l.policy(j.Tube)
	stats, _ := s.TubeStats(j.Tube)
	within := func(what string, n, limit int) { equal(l.t, what+" holds", limit == 0 || n <= limit, true) }
	equal(l.t, "the pause of a tube that gives out a job", stats.PauseLeft, 0)
	within("the concurrency", len(l.queue(j.Tube, tube.Reserved)), p.Concurrency)
	l.reserves[j.Tube] = filter(append(l.reserves[j.Tube], l.now), func(at tube.Time) bool { return at+p.Period > l.now })
	within("the rate", len(l.reserves[j.Tube]), p.Rate)
	if j.Group == "" || !settled || l.failed[j.ID] {
		return
	}
	members := filter(l.members(j.Tube, j.Group), func(other *modelJob) bool { return !l.failed[other.ID] })
	if len(p.GroupBy) > 0 {
		within("the group's concurrency", len(inState(members, tube.Reserved)), p.GroupConcurrency)
	}
	equal(l.t, "a job overtakes another of its ordered group", p.Ordered && slices.ContainsFunc(members, func(other *modelJob) bool {
		return other != j && other.State == tube.Reserved || other.ID < j.ID && other.State != tube.Buried
	}), false)
}
