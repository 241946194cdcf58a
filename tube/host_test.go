package tube_test

import (
	"bytes"
	"errors"
	"slices"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// A host is a scheduler with what its caller must add: the bodies, and the reading of keys.
type host struct {
	*tube.Scheduler
	bodies bodyMap
	// late leaves the reading to the test. Otherwise it is done wherever a server would
	// have the time for it.
	late bool
	read int // how many bodies have been read for their keys, other than by a put

	checkCopies func() error // since the last Check
}

type bodyMap map[uint64][]byte

func (m bodyMap) Add(id uint64, body []byte, _ int) { m[id] = bytes.Clone(body) }
func (m bodyMap) Remove(id uint64)                  { delete(m, id) }
func (m bodyMap) Adopt([]byte)                      {}

func (m bodyMap) get(id uint64) ([]byte, bool) {
	body, ok := m[id]
	return body, ok
}

func keysOf(body []byte, rules *tube.KeyRules) (keys tube.Keys) {
	if rules == nil {
		return keys
	}
	if rule := rules.Group; rule.ID != 0 {
		keys.Group, keys.GroupRule = string(payload.AppendGroup(nil, body, rule.Paths, rule.Level)), rule.ID
	}
	if rule := rules.Unique; rule.ID != 0 {
		keys.UniqueRule = rule.ID
		if id := payload.Identify(body, rule.Paths, rule.Level); id.Comparable() {
			keys.Fingerprint = tube.Fingerprint{Hash: [12]byte(id.Hash[:]), ByDelay: id.ByDelay}
		}
	}
	return keys
}

func (h *host) newJob(name string, priority, delay, ttr uint32, body []byte) *tube.NewJob {
	return &tube.NewJob{Priority: priority, Delay: delay, TTR: ttr, Body: body, Keys: keysOf(body, h.KeyRules(name))}
}

// keysNow reads a job's keys by the rules that its tube has now.
func (h *host) keysNow(id uint64) *tube.Keys {
	h.read++
	return new(keysOf(h.bodies[id], h.KeyRules(h.Describe(id).Tube)))
}

// keyless returns the next jobs that lack keys, or none if none does.
func (h *host) keyless() (ids []uint64) {
	for len(ids) == 0 && h.MayLackKeys() {
		h.FindKeyless(func(job *tube.Job) bool {
			ids = append(ids, job.ID)
			return true
		})
	}
	return ids
}

// readSomeKeys reports whether there were any to read.
func (h *host) readSomeKeys() bool {
	ids := h.keyless()
	for _, id := range ids {
		h.SetKeys(id, h.keysNow(id), false)
	}
	return len(ids) > 0
}

func (h *host) catchUp() {
	for more := !h.late; more; {
		more = h.readSomeKeys()
	}
}

func (h *host) Put(c *tube.Client, priority, delay, ttr uint32, body []byte) uint64 {
	if h.PutAwaitsKeys(c.Used()) {
		h.catchUp()
	}
	return h.Scheduler.Put(c, h.newJob(c.Used(), priority, delay, ttr, body))
}

func (h *host) Advance(now tube.Time, budget int) {
	h.Scheduler.Advance(now, budget)
	h.catchUp()
}

func (h *host) SetLevel(level int) {
	h.Scheduler.SetLevel(level, func(id uint64, rule *tube.KeyRule) string {
		return keysOf(h.bodies[id], &tube.KeyRules{Group: *rule}).Group
	})
}

// Check also sees to it that no tube has changed unknown to a snapshot since the last Check.
func (h *host) Check() (err error) {
	if h.checkCopies != nil {
		err = h.checkCopies()
	}
	err = errors.Join(err, h.Scheduler.Check())
	h.checkCopies = h.CheckCopies()
	return err
}

func (h *host) Digest() uint64           { return h.Scheduler.Digest(h.bodies.get) }
func (h *host) Snapshot() *tube.Snapshot { return h.Scheduler.Snapshot(h.bodies.get) }

func (h *host) Record(journal tube.Journal) {
	h.Scheduler.Record(journal, func(job *tube.Job) []byte { return h.bodies[job.ID] })
}

// allKeyless returns the jobs that lack keys, by id. They must be few enough for one search.
func (h *host) allKeyless() []uint64 {
	return slices.Compact(slices.Sorted(slices.Values(h.keyless())))
}
