package engine

import (
	"beanpole/internal/payload"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// A put's keys are read from the body that it brings. Any other job that lacks keys gets
// them from the host: Keyless names some jobs, the host fetches their bodies, ReadKeys
// reads those, and SetKeys gives the result to every copy of the engine.

// JobKeys are the keys of one job.
type JobKeys struct {
	Job  uint64
	Keys tube.Keys
	// Guess tells that they are not to be recorded, as when the body cannot be read.
	Guess bool
}

// keysOf reads a body by some rules, which may be nil. The client is the one that puts it, or nil.
func (e *Engine) keysOf(body []byte, rules *tube.KeyRules, from *tube.Client) (keys tube.Keys) {
	if rules == nil {
		return keys
	}
	if rule := &rules.Group; rule.ID != 0 {
		if keys.GroupRule = rule.ID; from != nil {
			keys.Group = from.InternGroup(e.groupOf(body, rule))
		} else {
			keys.Group = string(e.groupOf(body, rule))
		}
	}
	if rule := &rules.Unique; rule.ID != 0 {
		keys.UniqueRule = rule.ID
		if id := payload.Identify(body, rule.Paths, rule.Level); id.Comparable() {
			keys.Fingerprint = tube.Fingerprint{Hash: [12]byte(id.Hash[:]), ByDelay: id.ByDelay}
		}
	}
	return keys
}

// groupOf returns a name that is valid until the next call.
func (e *Engine) groupOf(body []byte, rule *tube.KeyRule) []byte {
	return payload.AppendGroup(e.groupRoom[:0], body, rule.Paths, rule.Level)
}

// MayLackKeys reports whether Keyless may find anything.
func (e *Engine) MayLackKeys() bool { return e.scheduler.MayLackKeys() }

// keylessStep bounds the jobs that get their keys at once, since each may make a group, however small its body.
const keylessStep = 1024

// Keyless returns jobs that lack keys, with about so many bytes of bodies but at least one.
// It also reports whether a further call has work to do even without a SetKeys.
func (e *Engine) Keyless(bytes int) (ids []uint64, searching bool) {
	ids = bodies.Batch(func(yield func(*tube.Job) bool) {
		left := keylessStep
		searching = e.scheduler.FindKeyless(func(job *tube.Job) bool {
			left--
			return yield(job) && left > 0
		})
	}, bytes)
	return ids, searching
}

// ReadKeys reads the keys of those jobs whose bodies are at hand or damaged, and counts
// the bytes that it has read.
func (e *Engine) ReadKeys(ids []uint64) (batch []JobKeys, bytes int) {
	for _, id := range ids {
		job := e.scheduler.Describe(id)
		if job == nil {
			continue
		}
		if body, ok := e.bodies.Bytes(id); ok || e.bodies.Damage(id) != bodies.Intact {
			batch, bytes = append(batch, JobKeys{id, e.keysOf(body, e.scheduler.KeyRules(job.Tube), nil), !ok}), bytes+jobWork+len(body)
		}
	}
	return batch, bytes
}

// SetKeys is an input that belongs to no session.
func (e *Engine) SetKeys(batch []JobKeys) {
	for i := range batch {
		one := &batch[i]
		if e.legacy.readsBodies {
			one.Keys.GroupRule = 0
		}
		e.scheduler.SetKeys(one.Job, &one.Keys, one.Guess)
	}
}

// PutAwaitsKeys reports whether the session's next put should wait for SetKeys.
func (e *Engine) PutAwaitsKeys(s *Session) bool {
	return s.client != nil && e.scheduler.UsedKeyRules(s.client) != nil && e.scheduler.PutAwaitsKeys(s.client.Used())
}
