package tube_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// groupRule and uniqueRule are "" in a tube that needs no such key.
func (m *model) groupRule(name string) string { return strings.Join(m.policy(name).GroupBy, " ") }

func (m *model) uniqueRule(name string) string {
	if p := m.policy(name); p.Unique || p.UniqueBy != "" {
		return "by " + p.UniqueBy
	}
	return ""
}

// grouping changes when a tube's jobs lose their groups.
func (m *model) grouping(name string) string {
	return fmt.Sprint(m.groupRule(name), m.groupFor(name, ""))
}

// knownGroup returns the group of a job whose body has not been read.
func (m *model) knownGroup(name string) string {
	if m.groupRule(name) != "" {
		return ""
	}
	return m.groupFor(name, "")
}

func (m *model) lacksGroup(j *modelJob) bool { return j.Group == "" && m.groupRule(j.Tube) != "" }

func (m *model) lacksFingerprint(j *modelJob) bool {
	rule := m.uniqueRule(j.Tube)
	return rule != "" && j.uniqueRule != rule && (j.State == tube.Ready || j.State == tube.Delayed)
}

func (m *model) regrouping(name string) bool {
	return slices.ContainsFunc(m.jobsIn(name), m.lacksGroup)
}

func (m *model) keyless() (ids []uint64) {
	for _, j := range m.jobs {
		if m.lacksGroup(j) || m.lacksFingerprint(j) {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

// readKeys are keys on their way to the scheduler, with the model's rules of that time.
type readKeys struct {
	job                   uint64
	keys                  *tube.Keys
	groupRule, uniqueRule string
}

func (m *model) setKeys(read readKeys) {
	j := m.job(read.job)
	if j == nil {
		return
	}
	if read.groupRule != "" && read.groupRule == m.groupRule(j.Tube) {
		m.setGroup(j, m.groupFor(j.Tube, j.Body))
	}
	if read.uniqueRule != "" && read.uniqueRule == m.uniqueRule(j.Tube) {
		j.uniqueRule = read.uniqueRule
	}
}

// readKeys expects the search to find just the jobs that lack keys.
func (p *pair) readKeys(t *rapid.T) (read []readKeys) {
	m, ids := p.model, p.scheduler.allKeyless()
	equalSlices(t, "keyless jobs", ids, m.keyless())
	for _, id := range ids {
		name := m.job(id).Tube
		read = append(read, readKeys{id, p.scheduler.keysNow(id), m.groupRule(name), m.uniqueRule(name)})
	}
	return read
}

func (p *pair) setKeys(read readKeys) {
	p.scheduler.SetKeys(read.job, read.keys, false)
	p.model.setKeys(read)
	p.model.settle()
}

func (p *pair) catchUp(t *rapid.T) {
	for _, read := range p.readKeys(t) {
		p.setKeys(read)
	}
}

// delayKeys lets keys arrive late and in any order, perhaps after their rules have changed.
func (p *pair) delayKeys(actions map[string]func(*rapid.T)) {
	var outstanding []readKeys
	p.lateKeys = true
	actions["put again"], actions["move again"] = actions["put"], actions["move"]
	actions["read keys"] = func(t *rapid.T) { outstanding = append(outstanding, p.readKeys(t)...) }
	actions["set keys"] = func(t *rapid.T) {
		outstanding = rapid.Permutation(outstanding).Draw(t, "order")
		kept := rapid.IntRange(0, len(outstanding)).Draw(t, "kept")
		for _, read := range outstanding[kept:] {
			p.setKeys(read)
		}
		outstanding = outstanding[:kept]
	}
	actions["ask whether a put must wait"] = func(t *rapid.T) {
		m, name := p.model, tubeNames.Draw(t, "tube")
		must := slices.ContainsFunc(m.jobsIn(name), m.lacksFingerprint) || (m.policy(name).GroupMaxJobs > 0 || len(m.namedGroups(name)) > 0) && m.regrouping(name)
		may := must || m.uniqueRule(name) != "" && m.regrouping(name)
		equal(t, "the put waits before any search", !must || p.scheduler.PutAwaitsKeys(name), true)
		p.scheduler.allKeyless()
		waits := p.scheduler.PutAwaitsKeys(name)
		equal(t, "the put waits if it must, and only if it may", waits == must || waits == may, true)
	}
}
