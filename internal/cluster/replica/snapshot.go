package replica

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

// A snapshot is an image of what the nodes agree on beside the scheduler, and
// then the scheduler's own snapshot. Both are gob streams, which find a field by
// its name, so the names must stay.
type image struct {
	LastEpoch, LastClient uint64
	Rules                 []byte
	Commands              []uint64 // counts, by verb
	Origins               []memberImage
	Level                 int
	ClusterDrains         bool
	AwaitsRules           bool
	RulesFrom             string
	Files                 []fileImage
}

type fileImage struct {
	Node, Load uint64
	Hash       [sha256.Size]byte
}

type memberImage struct {
	Node, Epoch, NextBatch uint64
	Session                uint64 // the incarnation
	Name                   string
	Conns                  []sessionImage
}

type sessionImage struct {
	ID, Client uint64
	Peer       storedPeer
	Restricted bool // it has a permit, though perhaps without grants
	Grants     []storedGrant
	Opened     int64
	Impatient  bool // its reserves do not wait
	ByID       bool // its postponed reservation is a reserve-job
	Puts       int
	Told       engine.Told
	Ended      engine.Ended
	Sweep      *tube.Sweep
	SweepWord  string
	Selection  *engine.Selection
}

func (m machine) Snapshot() (write func(io.Writer) error, err error) {
	var (
		own       *image
		scheduler *tube.Snapshot
		save      func() error
	)
	if err := m.onLoop(func() {
		var state engine.State
		state, scheduler = m.r.engine.Snapshot()
		own, save = newImage(&m.r.shared, &state), m.keeper.beginSave()
	}); err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		// The second half runs even if the first has failed, since it ends the snapshot.
		if err := errors.Join(gob.NewEncoder(w).Encode(own), scheduler.Write(w, m.onLoop)); err != nil {
			return err
		}
		return save() // last, so that more of the jobs have gone
	}, nil
}

func newImage(s *shared, state *engine.State) *image {
	byClient := map[uint64]*engine.SessionState{}
	for i := range state.Sessions {
		byClient[state.Sessions[i].Client] = &state.Sessions[i]
	}
	own := &image{LastEpoch: s.lastEpoch, LastClient: state.LastClient, Rules: s.rules.encoded, Commands: state.Counts, Level: int(state.Level)}
	own.ClusterDrains, own.AwaitsRules, own.RulesFrom = state.ClusterDrains, s.rules.awaited, s.rules.from
	for _, node := range slices.Sorted(maps.Keys(s.rules.files)) {
		own.Files = append(own.Files, fileImage{Node: node, Load: s.rules.files[node].Load, Hash: s.rules.files[node].Hash})
	}
	for _, node := range slices.Sorted(maps.Keys(s.members)) {
		m := s.members[node]
		one := memberImage{Node: node, Session: m.incarnation, Epoch: m.epoch, NextBatch: m.nextBatch, Name: m.name}
		for _, conn := range slices.Sorted(maps.Keys(m.sessions)) {
			one.Conns = append(one.Conns, newSessionImage(byClient[m.sessions[conn].Client()]))
		}
		own.Origins = append(own.Origins, one)
	}
	return own
}

func newSessionImage(s *engine.SessionState) sessionImage {
	one := sessionImage{
		ID: s.Origin.Conn, Client: s.Client, Peer: storePeer(s.Origin.Peer), Opened: int64(s.Opened),
		Impatient: s.NoWait, ByID: s.ByID, Puts: s.Puts, Sweep: s.Sweep, SweepWord: string(s.SweepWord), Selection: s.Selection,
		Told: s.Told, Ended: s.Ended,
	}
	if s.Permit != nil {
		one.Restricted, one.Grants = true, storePermit(s.Permit).Grants
	}
	return one
}

func (s *sessionImage) state(node string) engine.SessionState {
	state := engine.SessionState{
		Client: s.Client, Origin: engine.Origin{Node: node, Conn: s.ID, Peer: s.Peer.peer()}, Opened: tube.Time(s.Opened),
		NoWait: s.Impatient, ByID: s.ByID, Puts: s.Puts, Sweep: s.Sweep, SweepWord: protocol.Reply(s.SweepWord), Selection: s.Selection,
		Told: s.Told, Ended: s.Ended,
	}
	if s.Restricted {
		state.Permit = (&storedPermit{s.Grants}).permit()
	}
	return state
}

func (m machine) Restore(from io.Reader) error {
	if m.r.limitedMemory { // there may be no room for two queues
		if err := m.onLoop(func() { m.install(m.r.engine.Blank(), newShared(), nil) }); err != nil {
			return err
		}
	}
	restored, state, err := m.r.readSnapshot(bufio.NewReader(from))
	if err != nil {
		return fmt.Errorf("cannot read the snapshot: %w", err)
	}
	l, err := m.keeper.findBodies(restored)
	if err != nil {
		return err
	}
	return m.onLoop(func() {
		m.install(restored, state, l)
		m.keeper.followLevel(m.r.engine)
	})
}

func (m machine) install(restored *engine.Restored, state shared, l *ledger) {
	r := m.r
	if m.keeper != nil {
		m.keeper.ledger.Store(l)
	}
	// The replies to whatever this node had sent are not in a snapshot.
	if r.outbox.proposed {
		r.dropClients("this node had fallen behind, and takes up a snapshot")
	}
	r.shared = state
	r.engine.Install(restored)
	r.level.Store(int64(r.engine.Level()))
	r.size.Store(m.stateSize())
	r.catchUpClock()
}

// readSnapshot changes nothing, so it runs off the loop.
func (r *Replica) readSnapshot(from *bufio.Reader) (*engine.Restored, shared, error) {
	var own image
	if err := gob.NewDecoder(from).Decode(&own); err != nil {
		return nil, shared{}, err
	}
	set, err := decodeRules(own.Rules)
	if err != nil {
		return nil, shared{}, err
	}
	state := engine.State{
		Level: own.level(), LastClient: own.LastClient,
		Counts: own.Commands, ClusterDrains: own.ClusterDrains,
	}
	for _, one := range own.Origins {
		for i := range one.Conns {
			state.Sessions = append(state.Sessions, one.Conns[i].state(one.Name))
		}
	}
	restored, err := r.engine.Restore(state, set.Schedules, from)
	if err != nil {
		return nil, shared{}, err
	}
	return restored, own.shared(restored), nil
}

func (own *image) shared(restored *engine.Restored) shared {
	s := newShared()
	s.lastEpoch, s.rules.encoded, s.rules.awaited, s.rules.from = own.LastEpoch, own.Rules, own.awaitsRules(), own.RulesFrom
	for _, one := range own.Files {
		s.rules.files[one.Node] = fileRecord{Load: one.Load, Hash: one.Hash}
	}
	for _, one := range own.Origins {
		m := &member{name: one.Name, incarnation: one.Session, epoch: one.Epoch, nextBatch: one.NextBatch, sessions: map[uint64]*engine.Session{}}
		for _, conn := range one.Conns {
			m.sessions[conn.ID] = restored.Session(conn.Client)
		}
		s.members[one.Node] = m
	}
	return s
}
