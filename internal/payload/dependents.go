package payload

import "bytes"

// Dependents are what Laravel keeps outside the queue until a worker has finished or
// failed a job. They are stranded if the job leaves the queue in any other way.
type Dependents struct {
	Batch      bool // a batch counts the job as pending
	UniqueLock bool // the lock of ShouldBeUnique makes Laravel drop each new dispatch
}

// DependentsOf returns those that a body shows. It need not show them all: an older Laravel
// leaves no trace of most locks, and none of a batch in an encrypted job.
func DependentsOf(body []byte) Dependents {
	job, ok := readLaravel(body)
	if !ok || !job.isObject() {
		return Dependents{}
	}
	var f finder
	property := func(name string) []byte {
		value, _, _ := f.find(body, "data.command."+name) // nil if there is none
		return value
	}
	// A job inherits the context of the job that dispatched it, so the lock must name its class.
	lockName, _, _ := f.find(body, laravelContext+"hidden.laravel_unique_job_key")
	lockInContext := bytes.HasPrefix(lockName, []byte(`"laravel_unique_job:`+string(job.commandName)+":"))
	return Dependents{
		Batch:      len(job.batchID) > 0 || isText(property("batchId")),
		UniqueLock: lockInContext || isText(property("uniqueLockOwner")) || property("uniqueFor") != nil,
	}
}

// isText reports whether a value is a string that is not empty.
func isText(value []byte) bool { return len(value) > len(`""`) && value[0] == '"' }
