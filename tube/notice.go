package tube

// A Notice tells that a policy has taken a job out of its tube.
type Notice struct {
	Kind EventKind // EventDeadLetter or EventExpire
	At   Time
	Job  uint64
	Tube string
	To   string // empty if the job was deleted
}

// SetNotify gives a restored scheduler its Config.Notify.
func (s *Scheduler) SetNotify(notify func(Notice)) { s.noticed = notify }

func (lc *lifecycle) notify(kind EventKind, r ref, to string) {
	if j := lc.jobs.at(r); lc.noticed != nil {
		lc.noticed(Notice{Kind: kind, At: lc.now, Job: j.id, Tube: lc.tubes.tubeOf(j).name, To: to})
	}
}
