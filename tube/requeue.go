package tube

// isDeadLetterIn reports whether a job is where its origin sends dead letters, and
// was not moved there by hand.
func (js *jobStore) isDeadLetterIn(t *tube, j *job) bool {
	origin := js.origins[j.id]
	if origin == "" || js.legacy.dropsOrigins {
		return origin != ""
	}
	policy, _ := js.tubes.policies.match(origin)
	return policy.DeadLetter == t.name
}

func (p *Policy) isUsedUp(attempts uint16) bool {
	return p.MaxAttempts > 0 && attempts >= p.MaxAttempts
}

// requeue handles a job whose reservation has ended without a delete or a bury.
// Depending on the tube's policy, the job becomes ready, delayed, buried or a
// dead letter. It must have left its queue.
func (lc *lifecycle) requeue(r ref, delay Time) {
	j := lc.jobs.at(r)
	t := lc.tubes.tubeOf(j)
	switch p := t.policy(); {
	case !p.isUsedUp(j.attempts):
		if n := len(p.Backoff); n > 0 {
			delay = max(delay, p.Backoff[min(n, max(1, int(j.attempts)))-1])
		}
		lc.enqueue(r, delay)
		lc.store.recordStatus(r)
	case p.DeadLetter == "", p.DeadLetter == t.name,
		lc.store.isDeadLetterIn(t, j), // it is not moved a second time, so it cannot loop
		!lc.hasRoom(true):
		lc.observe(EventBury, r, "")
		lc.bury(r)
		lc.store.recordStatus(r)
	default:
		lc.observe(EventDeadLetter, r, p.DeadLetter)
		lc.notify(EventDeadLetter, r, p.DeadLetter)
		t.stats.DeadLetters++
		lc.stats.DeadLetters++
		j.order = lc.store.takeOrder()
		lc.relocate(r, p.DeadLetter, t.name, Ready, lc.now)
	}
}

// CountsAttempts reports whether an attempt has any consequence in a tube that exists.
func (s *Scheduler) CountsAttempts(name string) bool {
	return s.tubes.byName[name].policy().countsAttempts()
}

func (p *Policy) countsAttempts() bool { return p.MaxAttempts > 0 || len(p.Backoff) > 0 }
