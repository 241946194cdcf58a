package engine

import "beanpole/protocol"

// A Tally counts what a node has answered by itself. It travels with the node's next entry.
type Tally struct {
	Connections uint64 // guests that have left
	Commands    []Counted
}

// Counted is how many commands of a verb there were.
type Counted struct {
	Verb  protocol.Verb
	Count uint64
}

// ownCounts has this node's counts until they are applied, so that its own statistics are exact.
type ownCounts struct {
	fresh, taken counts
	anyFresh     bool
}

type counts struct {
	connections uint64
	commands    [256]uint64
}

func (t *ownCounts) count(verb protocol.Verb) { t.fresh.commands[verb]++; t.anyFresh = true }
func (t *ownCounts) countConnection()         { t.fresh.connections++; t.anyFresh = true }

func (t *ownCounts) commands(verb protocol.Verb) uint64 {
	return t.fresh.commands[verb] + t.taken.commands[verb]
}

func (t *ownCounts) connections() uint64 { return t.fresh.connections + t.taken.connections }

// TakeTally returns what has been counted since the last call, if anything.
func (e *Engine) TakeTally() (taken Tally, ok bool) {
	t := &e.tally
	if !t.anyFresh {
		return taken, false
	}
	taken.Connections = t.fresh.connections
	t.taken.connections += t.fresh.connections
	for verb, n := range t.fresh.commands[:len(table)] {
		if n > 0 {
			taken.Commands = append(taken.Commands, Counted{protocol.Verb(verb), n})
			t.taken.commands[verb] += n
		}
	}
	t.fresh, t.anyFresh = counts{}, false
	return taken, true
}

// ApplyTally adds a tally to the shared counts. It is own if this engine's TakeTally has
// returned it since the last ForgetTallies.
func (e *Engine) ApplyTally(t Tally, own bool) {
	if e.scheduler.CountConnections(t.Connections); own {
		e.tally.taken.connections -= t.Connections
	}
	for _, c := range t.Commands {
		if e.counts[c.Verb] += c.Count; own {
			e.tally.taken.commands[c.Verb] -= c.Count
		}
	}
}

// ForgetTallies gives up on those that were taken, and have not been applied.
func (e *Engine) ForgetTallies() { e.tally.taken = counts{} }
