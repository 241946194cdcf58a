package simulation_test

import (
	"math"

	"github.com/anishathalye/porcupine"
)

// A history is what the clients saw. Its times are a counter's, since many
// things happen in one simulated instant.
type history struct {
	clock int64
	ops   []porcupine.Operation
}

const never = math.MaxInt64

func (h *history) now() int64 {
	h.clock++
	return h.clock
}

func (h *history) add(s step, called, returned int64) {
	h.ops = append(h.ops, porcupine.Operation{Input: s, Call: called, Return: returned})
}

// complete fills in the commands that got no reply. Each took effect, if at all,
// before the cluster settled. A put took effect if a client ever saw its body.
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
