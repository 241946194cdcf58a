package simulation_test

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/anishathalye/porcupine"
)

// A history is what the clients saw. Its times are a counter's, since many
// things happen in one simulated instant.
type history struct {
	clock atomic.Int64

	mu  sync.Mutex
	ops []porcupine.Operation
}

const never = math.MaxInt64

func (h *history) now() int64 { return h.clock.Add(1) }

func (h *history) add(s step, called, returned int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{Input: s, Call: called, Return: returned})
}

// complete returns the history with what hindsight tells. Whatever got no reply
// had had its effect, if any, by the time that the cluster had settled. A put
// among those had one if its body was ever seen.
func (h *history) complete(settled int64) (ops []porcupine.Operation) {
	seen := map[string]job{}
	for _, op := range h.ops {
		if s := op.Input.(step); !s.unsure {
			seen[s.job.body] = s.job
		}
	}
	for _, op := range h.ops {
		if op.Return == never {
			op.Return = settled
		}
		if s := op.Input.(step); s.verb == put && s.unsure {
			if s.job, s.unsure = seen[s.job.body], false; s.job.id == 0 {
				continue
			}
			op.Input = s
		}
		ops = append(ops, op)
	}
	return ops
}
