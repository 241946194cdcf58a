package simulation_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

type verb uint8

const (
	put verb = iota
	reserve
	peekReady
	release
	remove
	flush       // of the ready jobs that have one job's body
	flushOfNone // the same, when it has found none
	disconnect
)

// A step is a command and its outcome.
type step struct {
	tube string
	conn int
	verb verb
	// job is zero if there was none to get. For a disconnect, it is the job of an
	// unanswered put or delete that is known to have taken effect.
	job job
	// unsure tells that no reply came, so it may have had any outcome, or no effect.
	unsure bool
	// gated tells that the tube's groups may be changing, so a reserve passes over any job that
	// has yet to get its group, and may get none.
	gated bool
}

type job struct {
	id   uint64
	body string
}

// A queue is one tube of one beanstalkd, with all priorities equal and no time-outs.
type queue struct {
	jobs   []placed // by id
	lastID uint64
	gone   []int // connections, sorted
}

type placed struct {
	job
	holder int // zero while it is ready
}

func (q queue) take(s step) (next queue, legal bool) {
	at, gone := slices.BinarySearch(q.gone, s.conn)
	if gone {
		return q, s.unsure
	}
	q.jobs = slices.Clone(q.jobs)
	first := slices.IndexFunc(q.jobs, func(p placed) bool { return p.holder == 0 })
	own := slices.Index(q.jobs, placed{s.job, s.conn})
	switch s.verb {
	case put:
		legal = s.job.id > q.lastID
		q.jobs, q.lastID = append(q.jobs, placed{job: s.job}), s.job.id
	case reserve, peekReady:
		if first < 0 || s.gated && !s.unsure && s.job == (job{}) {
			return q, s.unsure || s.job == job{}
		}
		if s.gated && s.verb == reserve {
			first = max(first, slices.Index(q.jobs, placed{job: s.job}))
		}
		if legal = s.unsure || s.job == q.jobs[first].job; s.verb == reserve {
			q.jobs[first].holder = s.conn
		}
	case release:
		if legal = own >= 0; legal {
			q.jobs[own].holder = 0
		}
	case remove:
		if legal = own >= 0; legal {
			q.jobs = slices.Delete(q.jobs, own, own+1)
		}
	case flush, flushOfNone:
		ready := slices.Index(q.jobs, placed{job: s.job})
		if legal = ready >= 0 == (s.verb == flush); legal && ready >= 0 {
			q.jobs = slices.Delete(q.jobs, ready, ready+1)
		}
	case disconnect:
		// It comes after the put or delete of its job. To refuse it early spares the
		// checker a search that could only fail.
		legal = s.job.id <= q.lastID && own < 0
		q.gone = slices.Insert(slices.Clone(q.gone), at, s.conn)
		for i, p := range q.jobs {
			if p.holder == s.conn {
				q.jobs[i].holder = 0
			}
		}
	}
	return q, legal
}

var model = porcupine.Model{
	Init: func() any { return queue{} },
	Step: func(state, input, _ any) (bool, any) {
		next, legal := state.(queue).take(input.(step))
		return legal, next
	},
	// The rest of a queue follows from which steps were taken, whatever their order.
	Equal: func(a, b any) bool { return slices.Equal(a.(queue).jobs, b.(queue).jobs) },
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		tubes := map[string][]porcupine.Operation{}
		for _, op := range history {
			name := op.Input.(step).tube
			tubes[name] = append(tubes[name], op)
		}
		return slices.Collect(maps.Values(tubes))
	},
}

func TestModelRefusesWhatAQueueMustNotDo(t *testing.T) {
	a, b := job{1, "a"}, job{2, "b"}
	do := func(conn int, v verb, j job) step { return step{conn: conn, verb: v, job: j} }
	for name, wrong := range map[string][]step{
		"lose a job":               {do(1, reserve, job{})},
		"double a job":             {do(1, reserve, a), do(1, reserve, job{2, "a"})},
		"give a job to two":        {do(1, reserve, a), do(2, reserve, a)},
		"bring a job back":         {do(1, reserve, a), do(1, remove, a), do(1, peekReady, a)},
		"serve out of order":       {do(1, put, b), do(1, reserve, b)},
		"flush a reserved job":     {do(1, reserve, a), do(2, flush, a)},
		"keep a flushed job":       {do(1, flush, a), do(1, reserve, a)},
		"miss a job in a flush":    {do(1, flushOfNone, a)},
		"use an id again":          {do(1, put, job{1, "b"})},
		"keep a dead client's job": {do(1, reserve, a), do(1, disconnect, job{}), do(2, reserve, job{})},
	} {
		var history []porcupine.Operation
		for i, s := range append([]step{do(1, put, a)}, wrong...) {
			history = append(history, porcupine.Operation{Input: s, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if !porcupine.CheckOperations(model, history[:len(history)-1]) || porcupine.CheckOperations(model, history) {
			t.Errorf("%s: the model should accept all but the last step", name)
		}
	}
}

func (v verb) deletes() bool { return v == remove || v == flush }
