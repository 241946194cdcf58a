package payload

import (
	"encoding/json"
	"strings"
)

// Dependents are what Laravel keeps outside the queue until a worker has finished or
// failed a job. They are stranded if the job leaves the queue in any other way.
type Dependents struct {
	Batch      bool // a batch counts the job as pending
	UniqueLock bool // the lock of ShouldBeUnique makes Laravel drop each new dispatch
}

// DependentsOf returns those that a body shows. It need not show them all: an older Laravel
// leaves no trace of most locks, and none of a batch in an encrypted job.
func DependentsOf(body []byte) Dependents {
	var fields struct {
		Job  string
		Data struct{ CommandName, BatchID string }
		// Each value of the context is serialized.
		Context struct {
			Hidden struct {
				LockName string `json:"laravel_unique_job_key"`
			}
		} `json:"illuminate:log:context"`
	}
	_ = json.Unmarshal(body, &fields) // a field of another type is passed over, such as an empty map written as []
	if fields.Job == "" || fields.Data.CommandName == "" {
		return Dependents{}
	}
	command := &Open(body).object
	// A job inherits the context of the job that dispatched it, so the lock must name its class.
	lockInContext := strings.Contains(fields.Context.Hidden.LockName, `"laravel_unique_job:`+fields.Data.CommandName+":")
	return Dependents{
		Batch:      fields.Data.BatchID != "" || command.hasValue("batchId"),
		UniqueLock: lockInContext || command.hasValue("uniqueLockOwner") || command.hasValue("uniqueFor"),
	}
}

// hasValue reports whether the outermost object has a property that is neither null nor "".
func (d *document) hasValue(property string) bool {
	if len(d.nodes) == 0 {
		return false
	}
	at, ok := d.member(0, property)
	return ok && len(d.nodes[d.resolve(at)].text) > 0
}
