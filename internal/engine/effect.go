package engine

import "beanpole/protocol"

// An Effect is what a command may do to the queue. From it, the server can tell
// which resources the command needs without knowing the command.
type Effect uint8

// The effects.
const (
	Reads    Effect = iota // changes no shared state, so only the client's own node runs it
	Sets                   // changes state that the log does not record
	Watches                // is like Sets, and lengthens a watch list, which takes memory
	Stores                 // adds a job, with the command's body
	Logs                   // adds records that take disk space only until the log is compacted
	Grows                  // adds records that may take disk space for good
	Quits                  // is the connection's last command
	Controls               // is about the process, which carries it out; the engine only guards it

	// These appear only in the table. What they need depends on the arguments.
	pauses  // pauses a tube or a group for Seconds, or with zero resumes it
	moves   // takes jobs to the tube To
	returns // takes the job ID, or those of Tube, to the tubes that they came from
)

func (e Effect) changesJobs() bool { return e == Stores || e == Logs || e == Grows || e >= pauses }

// EffectOf returns what a command may do to the queue.
func EffectOf(cmd *protocol.Command) Effect {
	switch effect := table[cmd.Verb].effect; {
	case effect < pauses:
		return effect
	case effect == moves, effect == pauses && cmd.Seconds > 0: // the log keeps nothing of a resume
		return Grows
	default:
		return Logs
	}
}

// AddsTubes reports whether a command may create a tube, or the pause of an empty tube or of a group, that
// outlasts the client's connection, other than by a put. These take memory without end
// unless the command is admitted first.
func (e *Engine) AddsTubes(cmd *protocol.Command) bool {
	switch effect := table[cmd.Verb].effect; {
	case cmd.Verb == protocol.PauseGroup:
		return cmd.Seconds > 0 && !e.scheduler.IsGroupPaused(string(cmd.Tube), string(cmd.Group))
	case effect == pauses:
		name := e.scheduler.Intern(cmd.Tube)
		stats, _ := e.scheduler.TubeStats(name)
		return cmd.Seconds > 0 && stats.Jobs.Total() == 0 && !e.scheduler.IsPaused(name)
	case effect == moves:
		return !e.scheduler.Exists(e.scheduler.Intern(cmd.To))
	case effect == returns && cmd.Tube == nil:
		job := e.scheduler.Describe(cmd.ID)
		return job != nil && job.Origin != "" && !e.scheduler.Exists(job.Origin)
	default:
		return effect == returns
	}
}
