package diagnosis

import (
	"fmt"
	"strings"

	"beanpole/tube"
)

// Patience is how long a tube may have jobs and no worker. It lets workers restart, scale up
// from none, or be started each minute by cron.
const Patience = 90 * tube.Second

// An Unworked tube has had ready jobs and no worker for longer than Patience.
type Unworked struct {
	Tube   string
	Ready  int
	Waited tube.Time
}

func (s Unworked) rank() rank { return rank{NoWorker, int64(s.Ready), s.Tube} }

func (s Unworked) finding() Finding {
	return Finding{
		Tube:    s.Tube,
		Problem: fmt.Sprintf("The tube %s has %s and no worker. The next has waited %v.", s.Tube, count(s.Ready, "ready job"), span(s.Waited)),
		Remedy: fmt.Sprintf("Start one, as with `beanpole supervise %[1]s -- COMMAND`, or add the tube to a worker's queues. "+
			"If its jobs are meant to wait, run `beanpole pause %[1]s`.", shellWord(s.Tube)),
	}
}

// shellWord quotes a tube's name, which may have characters that a shell acts on, but no quote.
func shellWord(name string) string {
	if strings.ContainsAny(name, ";$()") {
		return "'" + name + "'"
	}
	return name
}

// An Uncovered pool has a policy on its name that one of its entries lacks.
type Uncovered struct{ Pool, Entry, Key string }

// MissingLimit returns the key of a limit on a pool's workers that a member's policy lacks. Other
// keys make sense on the pool alone, for the retries that are put there. The member's may be nil.
func MissingLimit(pool, member *tube.Policy) (key string) {
	if member == nil {
		member = new(tube.Policy)
	}
	switch {
	case pool.Concurrency > 0 && member.Concurrency == 0:
		return "concurrency"
	case pool.Rate > 0 && member.Rate == 0:
		return "rate"
	case len(pool.GroupBy) > 0 && len(member.GroupBy) == 0:
		return "group_by"
	case pool.Ordered && !member.Ordered:
		return "ordered"
	}
	return ""
}

func (s Uncovered) rank() rank { return rank{kind: PoolPolicy, name: s.Pool} }

func (s Uncovered) finding() Finding {
	return Finding{
		Tube:    s.Pool,
		Problem: fmt.Sprintf("The policy of the pool %s sets %s, which does not apply to the jobs of its member %s.", s.Pool, s.Key, s.Entry),
		Remedy:  fmt.Sprintf("Set %s in a [[tube]] with match = %q, and run `beanpole reload`.", s.Key, s.Entry),
	}
}
