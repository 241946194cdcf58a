package diagnosis

import (
	"fmt"

	"beanpole/tube"
)

// Polling does harm at either extreme: without a pause it burns processors, and with a long one
// it delays jobs. Once a second, as Symfony does by default, is neither.
const (
	spinRate    = 10 // a second, for each tube
	spinWindow  = 2 * tube.Second
	longSleep   = 2 * tube.Second
	leastSleeps = 2
	sleepsLast  = 120 * tube.Second
)

// Polls is what a worker's reserves that could not wait, and found nothing, tell of it.
//
// Symfony has a connection for each transport, and polls an empty one after each job of another.
// That would pass for spinning or for sleeping, so the server's deletes are taken into account.
type Polls struct {
	last    tube.Time // zero if it has had a job since
	deletes uint64    // the server's, at that time

	since  tube.Time // the start of the window
	excess int       // the window's polls, less the deletes
	rate   int       // of the last window

	sleeps int // in a row
	sleep  tube.Time
	woke   tube.Time

	// adopted tells that rate and sleep are the verdict of the worker's node, which alone sees all its polls.
	adopted bool

	// OneConnection tells that the worker has no other, so each of its pauses is a sleep.
	OneConnection bool
}

// NoteEmpty counts a poll.
func (p *Polls) NoteEmpty(now tube.Time, deletes uint64) {
	if p.adopted {
		return
	}
	if p.last == 0 {
		p.since, p.excess = now, 0
	} else {
		p.excess += 1 - int(deletes-p.deletes)
		if gap := now - p.last; gap >= longSleep && (p.OneConnection || deletes == p.deletes) {
			p.sleeps, p.sleep, p.woke = p.sleeps+1, gap, now
		} else if gap > longSleep/4 {
			p.sleeps = 0
		}
	}
	if window := now - p.since; window >= spinWindow {
		p.rate, p.since, p.excess = p.excess*1000/int(window/(tube.Second/1000)), now, 0
	}
	p.last, p.deletes = now, deletes
}

// NoteJob follows a poll that has found a job.
func (p *Polls) NoteJob() { p.last = 0 }

// NoteWait follows a reserve that may wait, with which a worker no longer counts as polling.
func (p *Polls) NoteWait() { p.last, p.rate, p.sleeps, p.sleep = 0, 0, 0, 0 }

// Adopt sets what Harm returns, until it is called again or the worker waits.
func (p *Polls) Adopt(rate int, sleep tube.Time) { p.adopted, p.rate, p.sleep = true, rate, sleep }

// Harm returns the worker's polls a second if it spins, or else its sleep if that is long.
func (p *Polls) Harm(tubes int, now tube.Time) (rate int, sleep tube.Time) {
	switch {
	case p.adopted:
		return p.rate, p.sleep
	case p.rate >= spinRate*tubes && now-p.since < 3*spinWindow:
		return p.rate, 0
	case p.sleeps >= leastSleeps && now-p.woke < sleepsLast:
		return 0, p.sleep
	}
	return 0, 0
}

// Pollers are the workers of a tube whose polling does harm.
type Pollers struct {
	Tube       string
	Connection uint64 // one of them
	Workers    int
	Rate       int       // of all that spin
	Sleep      tube.Time // the longest
}

func (s Pollers) rank() rank { return rank{Polling, int64(s.Workers), s.Tube} }

func (s Pollers) finding() Finding {
	harm := fmt.Sprintf("so a job may wait %v for no reason", span(s.Sleep))
	if s.Rate > 0 {
		harm = fmt.Sprintf("about %d times a second", s.Rate)
	}
	return Finding{
		Tube: s.Tube, Connection: s.Connection,
		Problem: fmt.Sprintf("The tube %s is polled by %s, %s.", s.Tube, count(s.Workers, "worker"), harm),
		Remedy: "Let them wait in the server. In Laravel, set 'block_for' => 5 and pass --sleep=0. In Symfony, leave --sleep at 1. " +
			"Elsewhere, give reserve-with-timeout at least 1 second.",
	}
}
