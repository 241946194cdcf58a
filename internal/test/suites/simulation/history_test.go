package simulation_test

import (
	"math"
	"testing"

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
// before the cluster settled, and after that every job that was left was reserved.
//
// So a put took effect if a client ever saw its body. A delete took effect if its
// job was not left, and no other delete can explain that. The checker could find
// this out by itself, but a wrong guess would take it exponential time to undo.
func (h *history) complete(settled int64) (ops []porcupine.Operation) {
	seen := map[string]job{}
	explained := map[job]bool{} // left at the end, or deleted with a reply
	unsureDeletes := map[job]int{}
	for _, op := range h.ops {
		switch s := op.Input.(step); {
		case !s.unsure:
			seen[s.job.body] = s.job
			explained[s.job] = explained[s.job] || s.verb.deletes() || op.Call > settled
		case s.verb.deletes():
			unsureDeletes[s.job]++
		}
	}
	// A connection's unanswered command is recorded before its disconnect.
	tookEffect := map[int]job{}
	for _, op := range h.ops {
		if op.Return == never {
			op.Return = settled
		}
		s := op.Input.(step)
		switch {
		case s.unsure && s.verb == put:
			if s.job, s.unsure = seen[s.job.body], false; s.job.id == 0 {
				continue
			}
			tookEffect[s.conn] = s.job
		case s.unsure && s.verb.deletes():
			if explained[s.job] {
				continue
			}
			if s.unsure = unsureDeletes[s.job] > 1; !s.unsure {
				tookEffect[s.conn] = s.job
			}
		case s.verb == disconnect:
			s.job = tookEffect[s.conn]
		}
		op.Input = s
		ops = append(ops, op)
	}
	return ops
}

func TestAnUnansweredDeleteExplainsOnlyItsOwnJob(t *testing.T) {
	a, b := job{1, "a"}, job{2, "b"}
	for _, c := range []struct {
		left  []job
		legal bool
	}{{[]job{a, b}, true}, {[]job{b}, true}, {[]job{a}, false}, {nil, false}} {
		var h history
		for _, s := range []step{{verb: put, job: a}, {verb: put, job: b}, {conn: 1, verb: reserve, job: a}} {
			h.add(s, h.now(), h.now())
		}
		h.add(step{conn: 1, verb: remove, job: a, unsure: true}, h.now(), never)
		h.add(step{conn: 1, verb: disconnect}, h.now(), never)
		settled := h.now()
		for _, j := range append(c.left, job{}) {
			h.add(step{conn: 2, verb: reserve, job: j}, h.now(), h.now())
		}
		if legal := porcupine.CheckOperations(model, h.complete(settled)); legal != c.legal {
			t.Errorf("with the jobs %v left, the history is legal: %t", c.left, legal)
		}
	}
}
