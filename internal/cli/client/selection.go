package client

import (
	"errors"
	"strconv"

	"beanpole/internal/payload/filter"
	"beanpole/protocol"
)

// A Selection is the jobs of a tube that are in a state and match a filter. Where a command
// lets the state be empty, that means all but the reserved.
type Selection struct {
	Tube, State string
	Filter      filter.Filter
}

// A Tally is how many jobs a selection had.
type Tally struct {
	Count int `json:"count" yaml:"count"`
	// UpToID is the highest of their ids. As a condition, it keeps a change to these jobs
	// from taking newer ones too.
	UpToID uint64   `json:"up_to_id" yaml:"up-to-id"`
	Sample []uint64 `json:"sample"   yaml:"sample"` // the ids of the first few
	// Counted is the name under which the server remembers them, if it does.
	Counted string `json:"counted,omitempty" yaml:"-"`
}

// Find returns a page of a selection's jobs. The cursor is empty for the first page, and
// otherwise that of the last job seen. A page that is short of the limit is the last.
func (c *Conn) Find(s Selection, limit int, cursor string) ([]Job, error) {
	size, err := c.onSelection(protocol.OK, protocol.ListJobs, protocol.FindJobs, s, strconv.Itoa(limit), cursor)
	if err != nil {
		return nil, err
	}
	return readDocument[[]Job](c, size)
}

// Count counts a selection's jobs.
func (c *Conn) Count(s Selection) (Tally, error) {
	size, err := c.onSelection(protocol.OK, protocol.CountJobs, protocol.CountJobs, s)
	if err != nil {
		return Tally{}, err
	}
	return readDocument[Tally](c, size)
}

// Flush deletes a selection's jobs.
func (c *Conn) Flush(s Selection) (count int, err error) {
	return c.onSelection(protocol.Flushed, protocol.FlushTube, protocol.FlushMatching, s)
}

// KickAll makes up to bound of a selection's jobs ready. Its state is buried or delayed.
func (c *Conn) KickAll(s Selection, bound int) (count int, err error) {
	return c.onSelection(protocol.Kicked, protocol.KickJobs, protocol.KickMatching, s, strconv.Itoa(bound))
}

// MoveAll moves a selection's jobs. It must have a state.
func (c *Conn) MoveAll(s Selection, to string) (count int, err error) {
	if err := CheckTube(to); err != nil {
		return 0, err
	}
	return c.onSelection(protocol.Moved, protocol.MoveJobs, protocol.MoveMatching, s, to)
}

// ReturnAll sends back the dead letters among a selection's jobs. It must have no state.
func (c *Conn) ReturnAll(s Selection) (count int, err error) {
	return c.onSelection(protocol.Moved, protocol.ReturnJobs, protocol.ReturnMatching, s)
}

// Returnable returns the part of a selection that ReturnAll would take.
func (s Selection) Returnable() Selection {
	if s.Filter.Value(filter.Origin) == "" {
		_ = s.Filter.Set(filter.Origin, filter.AnyOrigin) // it is valid, and the first
	}
	return s
}

// onSelection gives the plain verb only if there is no filter, so that older servers do
// what they can, and never do it to more jobs than were meant. It returns the reply's number.
func (c *Conn) onSelection(want protocol.Reply, plain, filtered protocol.Verb, s Selection, args ...string) (int, error) {
	if err := CheckTube(s.Tube); err != nil {
		return 0, err
	}
	if err := s.Filter.CheckState(s.State); err != nil {
		return 0, ConditionError{err}
	}
	verb := filtered
	if s.Filter.IsEmpty() && (s.State != Finished || plain != protocol.ListJobs) {
		verb = plain
	}
	line, err := commandLine(verb, append([]string{s.Tube, s.State}, args...))
	if err != nil {
		return 0, err
	}
	if !s.Filter.IsEmpty() {
		line += " " + s.Filter.String()
	}
	rest, err := c.send(want, verb, line)
	switch {
	case err == nil:
		return strconv.Atoi(rest)
	case s.Filter.Value(filter.Counted) != "" && errors.Is(err, Refusal(protocol.TimedOut)):
		return 0, ErrCountForgotten
	case verb == filtered && c.lacks(verb, err):
		return 0, noFiltersError{}
	}
	// A server that lacks the later conditions also lacks this verb, which came with them.
	if name, ok := s.Filter.NewCondition(); ok && errors.Is(err, Refusal(protocol.BadFormat)) && c.lacks(protocol.ReportJob, err) {
		return 0, noConditionError(name)
	}
	return 0, err
}

// A ConditionError says that a filter makes no sense for a command, which was not sent.
type ConditionError struct{ error }

// A noFiltersError is ErrUnsupported from beanstalkd, or from an earlier beanpole.
type noFiltersError struct{}

func (noFiltersError) Unwrap() error { return ErrUnsupported }

func (noFiltersError) Error() string {
	return "filters and dry runs need a newer server than that one, so nothing was done"
}

// A noConditionError is ErrUnsupported from a beanpole that has only the earlier conditions.
type noConditionError string

func (noConditionError) Unwrap() error { return ErrUnsupported }

func (e noConditionError) Error() string {
	return "--" + string(e) + " needs a newer server than that one, so nothing was done"
}

// lacks reports whether a command has failed because the server has no such verb.
func (c *Conn) lacks(verb protocol.Verb, failure error) bool {
	refusal, _ := errors.AsType[Refusal](failure)
	if refusal == Refusal(protocol.BadFormat) { // which such a server answers to any long line
		_, err := c.send(protocol.BadFormat, verb, verb.String())
		return errors.Is(err, ErrUnsupported)
	}
	return refusal == ErrUnsupported && !errors.As(failure, new(levelError)) // that says more
}
