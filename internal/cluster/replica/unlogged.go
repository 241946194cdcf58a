package replica

import (
	"math"
	"slices"

	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/protocol"
	"beanpole/tube"
)

// From the third level on, a node answers by itself what changes no job. This file takes
// the traces of that through the log.

// MaxUnlogged is how long a change that the other nodes could show waits for an entry to travel with.
const MaxUnlogged = tube.Second

// MayAnswer reports whether this node may answer commands without the log.
func (r *Replica) MayAnswer() bool {
	return r.engine.Level() >= engine.ThirdLevel && r.outbox.joined() && r.status.Leader != 0 && r.TakesClients()
}

// Term returns the term of the leader that this node follows.
func (r *Replica) Term() uint64 { return r.status.Term }

// SubmitCatchUp is Submit for what a session has done since its last input.
func (r *Replica) SubmitCatchUp(s *engine.Session, c *engine.CatchUp) {
	dst := codec.AppendNumbers(r.outbox.openUrgently(), inputCatchUp, s.Origin().Conn, codec.Bit(c.Recovered), c.Peeked, uint64(c.Polling.Rate), uint64(c.Polling.Sleep))
	r.outbox.open = appendNames(appendNames(codec.AppendBytes(dst, c.Used), c.Watched), c.Visits)
}

// SubmitLeaving disconnects a session that MayLeaveLater, with the next batch or after
// MaxUnlogged. No Clients.Applied follows for its connection.
func (r *Replica) SubmitLeaving(s *engine.Session, now tube.Time) {
	r.outbox.open = codec.AppendNumbers(r.outbox.openUntil(now+MaxUnlogged), inputLeaving, s.Origin().Conn)
}

// A Mark stands for the inputs that had been submitted at some time. The zero Mark has none.
type Mark struct{ incarnation, batches uint64 }

// Mark returns a mark of the inputs so far, and has them all sent in this pass.
func (r *Replica) Mark() Mark {
	o := &r.outbox
	m := Mark{o.incarnation, o.firstBatch + uint64(len(o.batches))}
	if len(o.open) > 0 {
		o.sealAt = 0
		m.batches++
	}
	return m
}

// Passed reports whether a mark's inputs have been applied, or their clients dropped.
func (r *Replica) Passed(m Mark) bool {
	return m.incarnation != r.outbox.incarnation || m.batches <= r.outbox.firstBatch
}

// appendTally adds to a batch the counts of what has been answered without the log.
func (r *Replica) appendTally() {
	t, ok := r.engine.TakeTally()
	if !ok {
		return
	}
	dst := codec.AppendNumbers(r.outbox.open, inputTally, t.Connections, uint64(len(t.Commands)))
	for _, c := range t.Commands {
		dst = codec.AppendNumbers(dst, uint64(c.Verb), c.Count)
	}
	r.outbox.open = dst
}

func (r *Replica) applyTally(in *codec.Reader, own bool) {
	t := engine.Tally{Connections: in.Number()}
	t.Commands = make([]engine.Counted, in.NumberUpTo(uint64(in.Len())))
	for i := range t.Commands {
		t.Commands[i] = engine.Counted{Verb: protocol.Verb(in.NumberUpTo(math.MaxUint8)), Count: in.Number()}
	}
	if !in.Failed() {
		r.engine.ApplyTally(t, own)
	}
}

func (r *Replica) applyCatchUp(in *codec.Reader, from *member, own bool) {
	conn := in.Number()
	c := engine.CatchUp{
		Recovered: in.Bool(), Peeked: in.Number(),
		Polling: engine.Polling{Rate: int(in.NumberUpTo(math.MaxInt32)), Sleep: tube.Time(in.NumberUpTo(math.MaxInt64))},
		Used:    string(in.Bytes()), Watched: readNames(in), Visits: readNames(in),
	}
	s := from.sessions[conn]
	if s == nil || s.Waiting() || in.Failed() || slices.Contains(c.Watched, "") {
		in.Fail()
		return
	}
	if r.engine.CatchUp(s, &c); !own {
		conn = 0
	}
	r.clients.Applied(conn)
}

func (r *Replica) applyLeaving(in *codec.Reader, from *member) {
	conn := in.Number()
	if from.sessions[conn] == nil || in.Failed() {
		in.Fail()
		return
	}
	r.engine.Apply(engine.Input{Kind: engine.Disconnect, Session: from.sessions[conn]})
	delete(from.sessions, conn)
}

func appendNames(dst []byte, names []string) []byte {
	dst = codec.AppendNumbers(dst, uint64(len(names)))
	for _, name := range names {
		dst = codec.AppendBytes(dst, name)
	}
	return dst
}

func readNames(in *codec.Reader) []string {
	names := make([]string, in.NumberUpTo(uint64(in.Len())))
	for i := range names {
		names[i] = string(in.Bytes())
	}
	return names
}
