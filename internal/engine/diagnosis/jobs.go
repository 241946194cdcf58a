package diagnosis

import (
	"fmt"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// overrunsLast is how long a timeout is reported, unless something shows that it is mended.
const overrunsLast = 600 * tube.Second

// Overruns are the recent timeouts of one tube.
type Overruns struct {
	Tube  string
	Count int
	At    tube.Time // of the last

	// These are of a recent one.
	Job       uint64
	Allowed   tube.Time
	Class     string
	Framework payload.Framework
}

// Current reports whether they still need attention, under the tube's present hold_for.
func (s Overruns) Current(now, holdFor tube.Time) bool {
	return s.Count > 0 && now-s.At < overrunsLast && holdFor <= s.Allowed
}

func (s Overruns) rank() rank { return rank{Overrun, int64(s.Count), s.Tube} }

func (s Overruns) finding() Finding {
	return Finding{
		Tube: s.Tube, Job: s.Job,
		Problem: fmt.Sprintf("The tube %s has lately had %s. Job %d%s outlasted its %v while its worker was connected, and may run twice.",
			s.Tube, count(s.Count, "timeout"), s.Job, ofClass(s.Class), span(s.Allowed)),
		Remedy: fmt.Sprintf("Raise %s, or give the tube a longer hold_for and run `beanpole reload`.", s.Framework.TimeSetting()),
	}
}

const (
	// LeastHold is how long a job is held before it is compared with its class.
	LeastHold = 30 * tube.Second
	leastRuns = 5
)

// Runs sums up the finished attempts of a class.
type Runs struct {
	count   int
	seconds float64
	longest tube.Time
}

// Add counts an attempt.
func (r *Runs) Add(ran tube.Time) {
	r.count, r.seconds, r.longest = r.count+1, r.seconds+float64(ran)/float64(tube.Second), max(r.longest, ran)
}

func (r *Runs) mean() tube.Time {
	return tube.Time(r.seconds / float64(r.count) * float64(tube.Second))
}

// A Hold is a job that a worker has held for at least LeastHold.
type Hold struct {
	Tube, Class     string
	Job, Connection uint64
	Held            tube.Time
	Usual           *Runs
}

// TooLong reports whether the hold is far beyond both the usual and the longest run of its class.
func (s Hold) TooLong() bool {
	return s.Usual.count >= leastRuns && s.Held > 10*s.Usual.mean() && s.Held > 2*s.Usual.longest
}

func (s Hold) rank() rank { return rank{LongHold, -int64(s.Job), s.Tube} }

func (s Hold) finding() Finding {
	return Finding{
		Tube: s.Tube, Job: s.Job, Connection: s.Connection,
		Problem: fmt.Sprintf("Job %d%s in the tube %s has been held for %v. The last %d like it took %v on average, and at most %v.",
			s.Job, ofClass(s.Class), s.Tube, span(s.Held), s.Usual.count, span(s.Usual.mean()), span(s.Usual.longest)),
		Remedy: fmt.Sprintf("Find its worker, number %d in `beanpole connections`. If that hangs, stop it, "+
			"or take the job back with `beanpole release %d` or `beanpole disconnect %[1]d`.", s.Connection, s.Job),
	}
}
