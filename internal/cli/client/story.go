package client

import (
	"errors"
	"strconv"

	"beanpole/internal/payload/filter"
	"beanpole/protocol"
)

// Story returns the events of a job, given by its id or uuid, and of the jobs before and
// after it, oldest first. An older server has only those of the job with an id.
func (c *Conn) Story(idOrUUID string) ([]Event, error) {
	events, err := document[[]Event](c, protocol.JobStory, idOrUUID)
	id, notID := strconv.ParseUint(idOrUUID, 10, 64)
	if !errors.Is(err, ErrUnsupported) || notID != nil {
		return events, err
	}
	events, err = c.History(id)
	for i := range events {
		events[i].Job = id
	}
	return events, err
}

// A Failure counts the attempts of one class that went wrong for one reason.
type Failure struct {
	Class   string `json:"class"   yaml:"class"`
	Reason  string `json:"reason"  yaml:"reason"`
	Failed  uint64 `json:"failed"  yaml:"failed"`
	Retried uint64 `json:"retried" yaml:"retried"`
	First   string `json:"first"   yaml:"first"` // RFC 3339
	Last    string `json:"last"    yaml:"last"`

	// These are of the last attempt.
	Job  uint64 `json:"job"  yaml:"job"`
	Tube string `json:"tube" yaml:"tube"`
}

// Failures returns the largest groups of failures in the history, and then one for all others.
func (c *Conn) Failures(f *filter.Filter, limit int) ([]Failure, error) {
	if err := f.CheckFailures(); err != nil {
		return nil, ConditionError{err}
	}
	line := protocol.ListFailures.String() + " " + strconv.Itoa(limit)
	if !f.IsEmpty() {
		line += " " + f.String()
	}
	if _, err := c.w.Write([]byte(line + protocol.CRLF)); err != nil {
		return nil, err
	}
	return nextDocument[[]Failure](c, protocol.ListFailures)
}
