package engine

import (
	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
	"beanpole/tube"
)

// Some clients break if stats-job or stats-tube gains a key, so the keys that
// beanstalkd lacks are in the replies to describe-job and describe-tube.

func describeJob(e *Engine, s *Session, cmd *protocol.Command) {
	job := e.scheduler.Describe(cmd.ID)
	if job == nil {
		s.reply(protocol.NotFound)
		return
	}
	shown := *job
	if !s.permit.Allows(inspect, job.Tube) {
		shown.Group = "" // it is a part of the body
	}
	e.addJob(&shown)
	s.replyDocument(&e.document)
}

var damageNames = [...]string{bodies.Unreadable: "unreadable", bodies.Lost: "lost"}

func (e *Engine) addJob(job *tube.Job) {
	e.addJobStats(job, yamlName)
	d := &e.document
	d.Number("size", uint64(job.Size))
	d.Number("attempts", uint64(job.Attempts))
	if job.State == tube.Reserved {
		d.Number("holder", e.scheduler.Holder(job.ID))
		d.Number("held", wholeSeconds(e.scheduler.HeldFor(job.ID)))
	}
	if job.Origin != "" {
		d.Text("origin", job.Origin)
	}
	if job.Group != "" {
		d.Text("group", job.Group)
	}
	if damage := e.bodies.Damage(job.ID); damage != bodies.Intact {
		d.Literal("damage", damageNames[damage])
	}
	if left, expires := e.scheduler.ExpiresIn(job); expires {
		d.Number("expires-in", wholeSeconds(left))
	}
}

func describeTube(e *Engine, s *Session, cmd *protocol.Command) {
	name, ok := e.existingTube(s, cmd)
	if !ok {
		return
	}
	d := &e.document
	stats, _ := e.scheduler.LastingStats(name)
	e.addTubeStats(name, &stats, yamlName)
	d.Number("waited", wholeSeconds(stats.Waited))
	d.Text("held-back", stats.Gate.String())
	d.Number("total-timeouts", stats.Timeouts)
	d.Number("total-buries", stats.Buries)
	d.Number("total-duplicates", stats.Duplicates)
	d.Number("total-dead-letters", stats.DeadLetters)
	d.Number("total-overflows", stats.Overflows)
	d.Number("total-expired", stats.Expired)
	d.Number("total-keyless", stats.Keyless)
	d.Number("current-groups", uint64(stats.Groups))
	d.Number("current-jobs-keyless", uint64(stats.KeylessJobs))
	d.Number("oldest", wholeSeconds(e.scheduler.OldestWait(name)))
	d.Number("total-flushed", stats.Flushed)
	d.Number("keep-finished", wholeSeconds(e.scheduler.KeepFinished(name)))
	d.Number("total-failed", stats.Failed)
	d.Number("total-retried", stats.Retried)
	d.Number("current-bytes", uint64(stats.Bytes))
	e.addServable(s, name, stats)
	for key, value := range rules.Settings(stats.Policy) {
		d.Text("policy-"+key, value)
	}
	s.replyDocument(&e.document)
}

// addServable leaves a pool's sums out for a client that has no right to some of its members.
func (e *Engine) addServable(s *Session, name string, stats tube.TubeStats) {
	if pool := e.scheduler.Pool(name); pool != nil {
		if !new(s.permit.Scope(access.Any)).CoversPool(pool) {
			return
		}
		e.scheduler.AddMembers(name, &stats)
		e.document.Number("pool-jobs-reserved", uint64(stats.Jobs.ByState[tube.Reserved]))
	}
	e.document.Number("current-jobs-servable", uint64(stats.Servable))
}
