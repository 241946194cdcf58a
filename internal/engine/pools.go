package engine

import (
	"fmt"

	"beanpole/internal/config/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// andMembers adds to a guard the tubes that a pool's counts add up. A part of the sum would
// pass for the whole, so it is all or nothing.
func andMembers(named guard) guard {
	return guard{named.rights, named.tube, func(e *Engine, s *Session, cmd *protocol.Command) string {
		if reason := named.check(e, s, cmd); reason != "" {
			return reason
		}
		if pool := e.scheduler.Pool(e.scheduler.Intern(cmd.Tube)); pool != nil && !new(s.permit.Scope(named.rights)).CoversPool(pool) {
			return fmt.Sprintf("needs a right to all tubes of the pool %s", pool.Name)
		}
		return ""
	}}
}

// limitPools keeps from a session the jobs of the members that it may not consume.
func (s *Session) limitPools(scheduler *tube.Scheduler) {
	scheduler.SetScope(s.client, s.permit.Scope(access.Consume))
}

// A Pool is a pool's definition, and the jobs of all its members.
type Pool struct {
	*tube.Pool
	Jobs tube.Counts
}

// Pools returns the pool that a tube is, or nil, and the names of the others that it is in.
func (e *Engine) Pools(name string) (is *Pool, in []string) {
	if pool := e.scheduler.Pool(name); pool != nil {
		var sums tube.TubeStats
		e.scheduler.AddMembers(name, &sums)
		is = &Pool{pool, sums.Jobs}
	}
	return is, e.scheduler.PoolsOf(name)
}
