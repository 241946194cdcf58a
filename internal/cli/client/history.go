package client

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"beanpole/protocol"
)

// Finished is the state of the jobs that only the history has.
const Finished = "finished"

// Circumstances tell what has happened to a job, when, and by whom.
type Circumstances struct {
	Event  string `json:"event,omitempty"  yaml:"event"`
	Time   string `json:"time,omitempty"   yaml:"time"`   // RFC 3339
	Client string `json:"client,omitempty" yaml:"client"` // empty for what a policy has done
	Node   string `json:"node,omitempty"   yaml:"node"`   // that the client was connected to

	// These are seconds, and nil unless a worker held the job.
	Waited *float64 `json:"waited,omitempty" yaml:"waited"`
	Ran    *float64 `json:"ran,omitempty"    yaml:"ran"`

	// Outcome is what the worker has reported. The end of a job without a report has "deleted".
	Outcome string `json:"outcome,omitempty" yaml:"outcome"`
	Reason  string `json:"reason,omitempty"  yaml:"reason"`
	Story   string `json:"story,omitempty" yaml:"story"` // Laravel's uuid
}

// An Event is a step in a job's life.
type Event struct {
	Circumstances `yaml:",inline"`
	// A tube is left out if the client may not inspect it.
	Tube      string `json:"tube,omitempty"      yaml:"tube"`
	To        string `json:"to,omitempty"        yaml:"to"`
	Duplicate bool   `json:"duplicate,omitempty" yaml:"duplicate"` // a put that found this job waiting

	// These are set in a story.
	Job   uint64 `json:"job,omitempty"   yaml:"job"`
	From  uint64 `json:"from,omitempty"  yaml:"from"` // the job that a put is a copy or a repetition of
	Trace string `json:"trace,omitempty" yaml:"trace"`
}

// A Class is the figures of one PHP class in a tube.
type Class struct {
	Name     string `json:"class"    yaml:"class"`
	Waiting  int    `json:"waiting"  yaml:"waiting"` // ready or delayed
	Ready    int    `json:"ready"    yaml:"ready"`
	Reserved int    `json:"reserved" yaml:"reserved"`
	Delayed  int    `json:"delayed"  yaml:"delayed"`
	Buried   int    `json:"buried"   yaml:"buried"`

	*ClassHistory `yaml:",inline"` // nil if the tube keeps none
}

// A ClassHistory counts a class's events in the history. Its times are seconds.
type ClassHistory struct {
	Finished     uint64  `json:"finished"      yaml:"finished"`
	Failed       uint64  `json:"failed"        yaml:"failed"`
	Retried      uint64  `json:"retried"       yaml:"retried"`
	Unreported   uint64  `json:"unreported"    yaml:"unreported"` // of those
	DeadLettered uint64  `json:"dead_lettered" yaml:"dead-lettered"`
	Timeouts     uint64  `json:"timeouts"      yaml:"timeouts"`
	Buries       uint64  `json:"buries"        yaml:"buries"`
	Expired      uint64  `json:"expired"       yaml:"expired"`
	Flushed      uint64  `json:"flushed"       yaml:"flushed"`
	Attempts     uint64  `json:"attempts"      yaml:"attempts"` // that the times are of
	WaitMean     float64 `json:"wait_mean"     yaml:"wait-mean"`
	WaitMax      float64 `json:"wait_max"      yaml:"wait-max"`
	RunMean      float64 `json:"run_mean"      yaml:"run-mean"`
	RunMax       float64 `json:"run_max"       yaml:"run-max"`
}

// History returns the events of a job that are kept, oldest first.
func (c *Conn) History(id uint64) ([]Event, error) {
	return document[[]Event](c, protocol.JobHistory, decimal(id))
}

// FinishedJob describes a finished job.
func (c *Conn) FinishedJob(id uint64) (Job, error) {
	return document[Job](c, protocol.DescribeFinished, decimal(id))
}

// FinishedBody returns the body of a finished job.
func (c *Conn) FinishedBody(id uint64) ([]byte, error) {
	rest, err := c.do(protocol.Found, protocol.PeekFinished, decimal(id))
	if IsNotFound(err) {
		if job, err := c.FinishedJob(id); err == nil && !job.BodyKept {
			return nil, ErrNoBody
		}
	}
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(strings.TrimPrefix(rest, decimal(id)+" "), 10, 31)
	if err != nil {
		return nil, err
	}
	body := make([]byte, int(size)+len(protocol.CRLF))
	_, err = io.ReadFull(c.r, body)
	return body[:size], err
}

// Classes returns the figures of each class in a tube.
func (c *Conn) Classes(tube string) ([]Class, error) {
	if err := CheckTube(tube); err != nil {
		return nil, err
	}
	return document[[]Class](c, protocol.ListClasses, tube)
}

// ErrNoBody is the error for a finished job whose body the history does not have.
var ErrNoBody = fmt.Errorf("its body is past its time, or was too large for the history: %w", ErrNotFound)
