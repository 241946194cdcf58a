package replica

import (
	"maps"
	"slices"

	"beanpole/internal/cluster"
	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/protocol"
	"beanpole/tube"
)

// Whatever this file does to the engine or to r.shared must follow from the
// entries alone, or the nodes would come to differ.

func (r *Replica) apply(entry cluster.Entry) (err error) {
	r.engine.SetPosition(entry.Index)
	r.engine.Advance(tube.Time(entry.Time), PerEntry)
	r.proposalTimes.tickAt = 0
	in := codec.NewReader(entry.Data)
	switch kind := in.Number(); kind {
	case entryInputs:
		r.applyBatch(&in)
	case entryTick:
	case entryEvict:
		if node, epoch := in.Number(), in.Number(); epoch != 0 && epoch == r.shared.epochOf(node) {
			r.endIncarnation(node)
		}
	case entryRules:
		if wallClock := tube.Time(in.Number()); !in.Failed() {
			err = r.applyLeadersRules(in.Rest(), wallClock)
		}
	case entryFile:
		if file := readFile(&in); !in.Failed() {
			err = r.applyFile(file)
		}
	case entryRun:
		if run := readRun(&in); !in.Failed() {
			r.engine.Fire(run)
		}
	case entryKeys:
		r.applyKeys(&in)
	case entryLevel:
		err = r.applyLevel(engine.Level(in.Uint32()))
	default:
		in.Fail()
	}
	if in.Failed() || in.Len() > 0 {
		return errEntry
	}
	return err
}

func (r *Replica) applyBatch(in *codec.Reader) {
	node, incarnation, number := in.Number(), in.Number(), in.Number()
	if number == 0 {
		epoch, name := in.Number(), in.Bytes()
		if in.Failed() || epoch != r.shared.epochOf(node) {
			in.Rest() // a late copy
			return
		}
		r.beginIncarnation(node, incarnation, string(name))
	}
	from := r.shared.members[node]
	if from == nil || from.incarnation != incarnation || from.nextBatch != number {
		in.Rest() // a copy, or a batch that has overtaken another and will come again
		if incarnation == r.outbox.incarnation {
			r.outbox.passedOver(number)
		}
		return
	}
	from.nextBatch++
	own := incarnation == r.outbox.incarnation
	if own {
		r.outbox.applied(r.loop.Now())
	}
	for in.Len() > 0 {
		switch rest := *in; rest.Number() {
		case inputCatchUp:
			*in = rest
			r.applyCatchUp(in, from, own)
		case inputLeaving:
			*in = rest
			r.applyLeaving(in, from)
		case inputTally:
			*in = rest
			r.applyTally(in, own)
		default:
			r.applyInput(in, from, own)
		}
	}
	r.command = protocol.Command{} // it points into the entry
}

func (r *Replica) applyInput(in *codec.Reader, from *member, own bool) {
	input, origin := readInput(in, &r.command)
	if input.Kind == engine.Connect && !in.Failed() {
		from.sessions[origin.Conn] = r.sessionFor(origin, own)
		from.sessions[origin.Conn].SetNode(from.name)
		if own || from.incarnation == r.dropped {
			from.sessions[origin.Conn].SetLocal()
		}
	}
	if input.Session = from.sessions[origin.Conn]; input.Session == nil || in.Failed() {
		in.Fail()
		return
	}
	r.engine.Apply(input)
	if input.Kind == engine.Disconnect {
		delete(from.sessions, origin.Conn)
	}
	if !own {
		origin.Conn = 0
	}
	r.clients.Applied(origin.Conn)
}

// sessionFor returns the session of a connection that is open on this node, or
// else a new one whose replies go nowhere.
func (r *Replica) sessionFor(origin engine.Origin, own bool) *engine.Session {
	if own {
		if session := r.clients.Session(origin.Conn); session != nil {
			return session
		}
	}
	return engine.NewSession(origin, nil)
}

func (r *Replica) beginIncarnation(node, incarnation uint64, name string) {
	r.endIncarnation(node)
	m := r.shared.members[node]
	m.name, m.incarnation, m.sessions = name, incarnation, map[uint64]*engine.Session{}
}

// endIncarnation disconnects a node's clients, and starts its next epoch.
func (r *Replica) endIncarnation(node uint64) {
	r.shared.lastEpoch++
	old := r.shared.members[node]
	r.shared.members[node] = &member{epoch: r.shared.lastEpoch}
	switch {
	case old != nil && old.incarnation == r.outbox.incarnation:
		r.dropClients("the cluster had given this node up")
	case node == r.status.ID && !r.outbox.joined():
		r.outbox.sent = 0 // what was sent expects the old epoch
	}
	if old == nil {
		return
	}
	// All stop waiting before any disconnects, or the jobs of one would go to the
	// next and use up an attempt.
	conns := slices.Sorted(maps.Keys(old.sessions))
	for _, kind := range [...]engine.Kind{engine.HangUp, engine.Evict} {
		for _, conn := range conns {
			r.engine.Apply(engine.Input{Kind: kind, Session: old.sessions[conn]})
		}
	}
}
