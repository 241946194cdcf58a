package supervisor

import (
	"slices"
	"time"
)

const (
	growEvery   = time.Second
	shrinkSteps = 10 // in a cooldown

	// A replacement must last this long before the next worker is replaced, and the next
	// waits no longer than turnLimit for the job of the one before.
	settleTime, turnLimit = 2 * time.Second, 10 * time.Second

	// A worker that crashes before provenAfter delays the next start.
	provenAfter              = 10 * time.Second
	firstBackoff, maxBackoff = 250 * time.Millisecond, 30 * time.Second
	// idleRestart is the least time from start to start of a worker that exits for lack of jobs.
	idleRestart = time.Second
)

// A worker is what the planner knows of a process.
type worker struct {
	id       int
	started  time.Time
	stopped  time.Time // when it was asked to stop, or zero
	outdated bool
	suspect  bool // it was there in a stall, so it may hang
}

func (w *worker) stopping() bool { return !w.stopped.IsZero() }

// A demand is what the server has last said.
type demand struct {
	known    bool // false while the server is away
	servable bool // some job waits for a worker
	target   int  // this supervisor's share
}

// A planner decides which workers start and stop. It reads no clock, and does no I/O.
type planner struct {
	Limits
	workers []*worker // oldest first; at most Max, with those that are stopping
	lastID  int

	demand       demand
	level        int    // the number of workers to keep
	peaks        []peak // the targets of the last cooldown that no later one has reached
	grew, shrank time.Time
	stall        stall

	crashes               int // in a row; workers that were started together count once
	firstCrash, lastCrash time.Time
	notBefore             time.Time // no worker starts earlier
}

type peak struct {
	at     time.Time
	target int
}

// observe sets the level.
func (p *planner) observe(now time.Time, d demand) {
	if d.known && !p.demand.known {
		p.forgetCrashes() // many workers exit when they lose their server
		p.notePeak(now, p.level)
	}
	if p.demand, p.level = d, max(p.level, p.Min); !d.known {
		return
	}
	p.notePeak(now, d.target)
	switch spare := p.level - p.peaks[0].target; {
	case d.target > p.level && (p.level == 0 || now.Sub(p.grew) >= growEvery):
		// It doubles, so that a burst of short jobs is over before all workers have started.
		p.level, p.grew = min(d.target, max(2*p.level, divideUp(p.Max, 8))), now
	case spare > 0 && now.Sub(p.shrank) >= p.Cooldown/shrinkSteps:
		p.level, p.shrank = p.level-divideUp(spare, 4), now
	}
	p.level = max(p.Min, min(p.level, p.Max))
}

func divideUp(n, by int) int { return (n + by - 1) / by }

func (p *planner) notePeak(now time.Time, target int) {
	p.peaks = slices.DeleteFunc(p.peaks, func(old peak) bool { return old.target <= target || now.Sub(old.at) >= p.Cooldown })
	p.peaks = append(p.peaks, peak{now, target})
}

// starts returns the workers to start now.
func (p *planner) starts(now time.Time) (ids []int) {
	if p.crashes > 0 && slices.ContainsFunc(p.workers, func(w *worker) bool {
		return w.started.After(p.firstCrash) && now.Sub(w.started) >= provenAfter
	}) {
		p.forgetCrashes()
	}
	if now.Before(p.notBefore) {
		return nil
	}
	for range min(p.level-len(p.active()), p.Max-len(p.workers)) {
		p.lastID++
		p.workers, ids = append(p.workers, &worker{id: p.lastID, started: now}), append(ids, p.lastID)
	}
	return ids
}

// stops returns the workers to stop now. It asks which are busy only if there may be any.
func (p *planner) stops(now time.Time, busy func(id int) bool) (ids []int) {
	active := p.active()
	spare := len(active) - p.level
	outdated := slices.DeleteFunc(slices.Clone(active), func(w *worker) bool { return !w.outdated })
	if spare > 0 {
		// The youngest go first, since they are the least likely to be deep in a long job.
		slices.Reverse(active)
		suspects := slices.DeleteFunc(slices.Clone(active), func(w *worker) bool { return !w.suspect })
		for _, w := range slices.Concat(outdated, suspects, active) {
			if len(ids) < spare && !w.stopping() && !busy(w.id) {
				w.stopped, ids = now, append(ids, w.id)
			}
		}
	}
	if len(ids) > 0 || len(outdated) == 0 || !p.mayReplace(now) {
		return ids
	}
	w := outdated[max(0, slices.IndexFunc(outdated, func(w *worker) bool { return !busy(w.id) }))]
	w.stopped = now
	return []int{w.id}
}

// mayReplace is false while replacements crash, so that a bad deploy leaves the old workers.
func (p *planner) mayReplace(now time.Time) bool {
	return len(p.workers) >= p.level && !slices.ContainsFunc(p.workers, func(w *worker) bool {
		if w.stopping() {
			return now.Sub(w.stopped) < turnLimit
		}
		return !w.outdated && now.Sub(w.started) < settleTime
	})
}

func (p *planner) active() []*worker {
	return slices.DeleteFunc(slices.Clone(p.workers), (*worker).stopping)
}

// replaceAll begins a rolling replacement.
func (p *planner) replaceAll() {
	p.forgetCrashes()
	for _, w := range p.workers {
		w.outdated = true
	}
}

func (p *planner) forgetCrashes() { p.crashes, p.notBefore = 0, time.Time{} }

// exited removes a worker, and reports whether it has crashed.
func (p *planner) exited(now time.Time, id int, success bool) (crashed bool) {
	i := slices.IndexFunc(p.workers, func(w *worker) bool { return w.id == id })
	w := p.workers[i]
	p.workers = slices.Delete(p.workers, i, i+1)
	switch {
	case w.stopping():
		return false
	case success:
		if w.started.After(p.lastCrash) {
			p.crashes = 0
		}
		if again := w.started.Add(idleRestart); !p.demand.servable && again.After(p.notBefore) {
			p.notBefore = again
		}
		return false
	case now.Sub(w.started) < provenAfter && (p.crashes == 0 || w.started.After(p.lastCrash)):
		if p.crashes++; p.crashes == 1 {
			p.firstCrash = now
		}
		p.lastCrash, p.notBefore = now, now.Add(min(firstBackoff<<min(p.crashes-1, 16), maxBackoff))
	}
	return true
}

// status leaves to the other supervisors what this one cannot start.
func (p *planner) status() status {
	if p.crashes > 1 {
		proven := len(slices.DeleteFunc(p.active(), func(w *worker) bool { return w.started.After(p.firstCrash) }))
		return status{workers: proven, min: min(p.Min, proven), max: proven}
	}
	return status{workers: p.level, min: p.Min, max: p.Max}
}

// follow is observe for what the monitor has read. The planner's own limits count here, not
// its status, so that it goes on trying a worker that crashes.
func (p *planner) follow(now time.Time, id string, r *reading) {
	own := status{id: id, workers: p.level, min: p.Min, max: p.Max}
	p.observe(now, demand{known: r.err == nil, servable: r.servable > 0, target: share(p.need(now, r), own, r.others)})
}
