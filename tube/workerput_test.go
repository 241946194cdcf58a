package tube_test

import (
	"testing"

	"beanpole/tube"
)

// admitFromAnotherTube lets a client put once for each job that it holds, and past a limit by
// no more jobs than are reserved in all.
func (m *model) admitFromAnotherTube(c *modelClient, body string) bool {
	p, reserved, bytes := m.policy(c.used), 0, len(body)
	for _, t := range m.tubes {
		reserved += len(m.queue(t.name, tube.Reserved))
	}
	for _, j := range m.jobsIn(c.used) {
		bytes += len(j.Body)
	}
	if len(m.heldBy(c)) <= c.retries ||
		p.MaxJobs > 0 && len(m.jobsIn(c.used)) >= p.MaxJobs+reserved ||
		p.MaxBytes > 0 && bytes > int(p.MaxBytes)+reserved*len(body) ||
		m.groupFull(c.used, body) && len(m.members(c.used, m.groupFor(c.used, body))) >= m.groupLimits(c.used, m.groupFor(c.used, body)).MaxJobs+reserved {
		return false
	}
	c.retries++
	return true
}

func TestAWorkerOfAnotherTubeHasBoundedRoom(t *testing.T) {
	for _, policy := range []tube.Policy{{Match: "full", MaxJobs: 1}, {Match: "full", MaxBytes: 1}} {
		for level, want := range map[int]int{2: 0, 3: 1} {
			s := tube.New(start, tube.Config{Policies: []tube.Policy{policy}})
			s.SetLevel(level, nil)
			producer, worker, job := s.Connect(1), s.Connect(2), &tube.NewJob{TTR: 60, Body: []byte("x")}
			s.Use(worker, "full")
			first, admitted := s.Put(worker, job), 0
			for range 10 {
				held := s.ReserveJob(worker, s.Put(producer, job)).ID
				if s.Put(worker, job) != 0 {
					admitted++
				}
				s.Delete(worker, held)
			}
			equal(t, "the puts past the limit", admitted, want)
			s.ReserveJob(worker, first)
			equal(t, "a retry has its room all the same", s.Put(worker, job) != 0, true)
		}
	}
}
