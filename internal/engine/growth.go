package engine

import "beanpole/protocol"

// AddsTubes reports whether a command may create a tube that outlasts the client's
// connection, other than by a put. Such tubes take memory without end unless the
// command is admitted first.
func (e *Engine) AddsTubes(cmd *protocol.Command) bool {
	switch cmd.Verb {
	case protocol.MoveJob, protocol.MoveJobs:
		return !e.scheduler.Exists(e.scheduler.Intern(cmd.To))
	case protocol.ReturnJob:
		job := e.scheduler.Describe(cmd.ID)
		return job != nil && job.Origin != "" && !e.scheduler.Exists(job.Origin)
	default:
		return cmd.Verb == protocol.ReturnJobs
	}
}
