package payload

import "slices"

// An Outcome is how an attempt at a job has ended. Stored formats have these numbers.
type Outcome uint8

// The outcomes.
const (
	Deleted   Outcome = iota // nobody has told
	Succeeded                // the work is done
	Failed                   // the worker has given the job up
	Retried                  // it will be tried again, as this job or as a copy
)

var outcomeNames = [...]string{Deleted: "deleted", Succeeded: "succeeded", Failed: "failed", Retried: "retried"}

// String returns the outcome's name on the wire and on the command line.
func (o Outcome) String() string { return outcomeNames[o] }

// ParseOutcome returns the outcome with a name.
func ParseOutcome(name string) (_ Outcome, ok bool) {
	i := slices.Index(outcomeNames[:], name)
	return Outcome(max(i, 0)), i >= 0
}
