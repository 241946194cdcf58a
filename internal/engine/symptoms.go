package engine

import (
	"maps"

	"beanpole/internal/engine/diagnosis"
	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// These bound the tables of symptoms. One worker may leave thousands of tubes.
const (
	maxSymptoms = 1024
	maxLeft     = 1 << 14
)

// symptoms are the passing events that a diagnosis needs, and that the queue's state does not
// show. Every node notes those of all clients. They are in no snapshot, so only commands whose
// effect is Reads may depend on them.
type symptoms struct {
	overruns map[string]*diagnosis.Overruns // by tube
	lookups  map[policyRule]*diagnosis.Lookups
	// left tells when a worker last left a tube or a pool. Of a tube that it lacks, that was no
	// later than forgotten.
	left      map[string]tube.Time
	forgotten tube.Time
}

// A policyRule is one of a policy's two rules for keys.
type policyRule struct {
	match  string
	id     uint32
	unique bool
}

func newSymptoms() symptoms {
	return symptoms{overruns: map[string]*diagnosis.Overruns{}, lookups: map[policyRule]*diagnosis.Lookups{}, left: map[string]tube.Time{}}
}

// noteReserve follows a reserve's command, whose job may be nil.
func (e *Engine) noteReserve(s *Session, cmd *protocol.Command, job *tube.Job) {
	switch p := s.polls; {
	case cmd.Verb == protocol.Reserve || cmd.Seconds > 0:
		if p != nil {
			p.NoteWait()
		}
	case job == nil:
		if p == nil {
			s.polls = new(diagnosis.Polls)
		}
		s.polls.NoteEmpty(e.scheduler.Now(), e.scheduler.Stats().Deletes)
	case p != nil:
		if p.NoteJob(); !p.OneConnection {
			body, _ := e.bodies.Bytes(job.ID)
			p.OneConnection = payload.IsLaravel(body)
		}
	}
}

// noteLeaving comes before a client's disconnect.
func (y *symptoms) noteLeaving(c *tube.Client, now tube.Time) {
	if _, worker := c.Roles(); !worker {
		return
	}
	for name := range c.WorksOn() {
		if len(y.left) >= maxLeft {
			y.forgetLeaving(now)
		}
		y.left[name] = now
	}
}

func (y *symptoms) forgetLeaving(now tube.Time) {
	maps.DeleteFunc(y.left, func(_ string, at tube.Time) bool { return now-at >= diagnosis.Patience })
	if len(y.left) > maxLeft/2 {
		clear(y.left)
		y.forgotten = now
	}
}

// noteKeys follows the reading of a put's keys.
func (y *symptoms) noteKeys(c *tube.Client, keys *tube.Keys, now tube.Time) {
	p := c.Policy()
	if keys.GroupRule != 0 {
		y.lookupsOf(policyRule{p.Match, uint32(keys.GroupRule), false}).Note(keys.Group != tube.NoGroup, c.Used(), now)
	}
	if p.UniqueBy != "" {
		y.lookupsOf(policyRule{p.Match, uint32(keys.UniqueRule), true}).Note(keys.Fingerprint != tube.Fingerprint{}, c.Used(), now)
	}
}

func (y *symptoms) lookupsOf(rule policyRule) *diagnosis.Lookups {
	l := y.lookups[rule]
	if l == nil {
		if l = new(diagnosis.Lookups); len(y.lookups) >= maxSymptoms {
			clear(y.lookups)
		}
		y.lookups[rule] = l
	}
	return l
}

// noteTimeout describes one job of a tube a second at most, since finding its class takes a
// pass over the body.
func (e *Engine) noteTimeout(event tube.Overrun) {
	all, job := e.symptoms.overruns, event.Job
	o := all[job.Tube]
	if o == nil || !o.Current(job.At, 0) {
		if o = (&diagnosis.Overruns{Tube: job.Tube}); len(all) >= maxSymptoms {
			clear(all)
		}
		all[job.Tube] = o
	}
	if o.Count == 0 || job.At/tube.Second != o.At/tube.Second {
		o.Job, o.Allowed = job.ID, job.At-event.Since
		o.Class, o.Framework, _ = e.classOf(job.ID)
	}
	o.Count, o.At = o.Count+1, job.At
}

// noteDelete comes before a delete. A tube's timeouts are mended once a worker has kept a job of
// the same class for longer than those were allowed.
func (e *Engine) noteDelete(s *Session, id uint64) {
	if len(e.symptoms.overruns) == 0 || e.scheduler.Holder(id) != s.Client() {
		return
	}
	name := e.scheduler.Describe(id).Tube
	switch o := e.symptoms.overruns[name]; {
	case o == nil:
	case !o.Current(e.scheduler.Now(), 0):
		delete(e.symptoms.overruns, name)
	case e.scheduler.HeldFor(id) > o.Allowed:
		if class, _, _ := e.classOf(id); class == o.Class {
			delete(e.symptoms.overruns, name)
		}
	}
}

// classOf is not ok if the job's body is not in memory.
func (e *Engine) classOf(id uint64) (class string, framework payload.Framework, ok bool) {
	body, ok := e.bodies.Bytes(id)
	name, framework := payload.AppendClass(nil, body)
	return shortClass(name), framework, ok
}

func shortClass(name []byte) string { return string(name[:min(len(name), maxOverrunClass)]) }
