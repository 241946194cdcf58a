package server

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"beanpole/internal/access"
	"beanpole/protocol"
	"beanpole/tube"
)

// A snapshot is an image of what the nodes agree on beside the scheduler, and
// then the scheduler's own. Both are gob streams, keyed by the fields' names.
type image struct {
	LastEpoch, LastClient uint64
	Rules                 []byte
	Commands              []uint64 // counts, by verb
	Origins               []originImage
}

type originImage struct {
	Node, Session, Epoch, NextBatch uint64
	Name                            string
	Conns                           []connImage
}

type connImage struct {
	ID, Client uint64
	Peer       access.Peer
	Restricted bool
	Grants     []access.Grant
	Opened     tube.Time
	Impatient  bool
	Sweep      *tube.Sweep
	SweepWord  protocol.Reply
}

func (m machine) Snapshot() (write func(io.Writer) error, err error) {
	var (
		own       *image
		scheduler *tube.Snapshot
	)
	if err := m.onLoop(func() { own, scheduler = m.image(), m.scheduler.Snapshot() }); err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		// The second half runs whatever became of the first, since it ends the snapshot.
		return errors.Join(gob.NewEncoder(w).Encode(own), scheduler.Write(w, m.onLoop))
	}, nil
}

func (s *Server) image() *image {
	r, commands := s.replica, s.commands
	m := &image{LastEpoch: r.lastEpoch, LastClient: r.lastClient, Rules: r.rules, Commands: commands[:]}
	for node, o := range r.origins {
		one := originImage{Node: node, Session: o.session, Epoch: o.epoch, NextBatch: o.nextBatch, Name: o.name}
		for _, c := range o.conns {
			one.Conns = append(one.Conns, c.image())
		}
		m.Origins = append(m.Origins, one)
	}
	return m
}

func (c *conn) image() connImage {
	m := connImage{ID: c.id, Client: c.client.ID(), Peer: c.peer, Opened: c.opened, Impatient: c.impatient}
	if c.permit != nil {
		m.Restricted, m.Grants = true, c.permit.Grants
	}
	if c.sweep != nil {
		m.Sweep, m.SweepWord = new(c.sweep.Sweep), c.sweep.word
	}
	return m
}

func (m *connImage) conn(client *tube.Client, node string) *conn {
	c := remoteConn(m.ID)
	c.client, c.node, c.peer, c.opened, c.impatient = client, node, m.Peer, m.Opened, m.Impatient
	if m.Restricted {
		c.permit = &access.Permit{Grants: m.Grants}
	}
	if m.Sweep != nil {
		c.sweep = &sweep{*m.Sweep, m.SweepWord}
	}
	return c
}

func (m machine) Restore(r io.Reader) error {
	buffered := bufio.NewReader(r)
	var own image
	if err := gob.NewDecoder(buffered).Decode(&own); err != nil {
		return fmt.Errorf("cannot read the snapshot: %w", err)
	}
	scheduler, err := tube.Restore(buffered, m.endReserve)
	if err != nil {
		return fmt.Errorf("cannot read the snapshot: %w", err)
	}
	in := entryReader{rest: own.Rules}
	rules, _ := decodeRules(&in)

	state := shared{origins: map[uint64]*origin{}, lastEpoch: own.LastEpoch, lastClient: own.LastClient, rules: own.Rules}
	conns := map[uint64]*conn{}
	for _, one := range own.Origins {
		o := &origin{one.Name, one.Session, one.Epoch, one.NextBatch, map[uint64]*conn{}}
		for _, stored := range one.Conns {
			c := stored.conn(scheduler.Client(stored.Client), o.name)
			if o.conns[c.id], conns[stored.Client] = c, c; c.client == nil {
				in.fail()
			}
		}
		state.origins[one.Node] = o
	}
	if in.err != nil {
		return fmt.Errorf("cannot read the snapshot: %w", in.err)
	}

	return m.onLoop(func() {
		// The replies to whatever this node had sent are not in a snapshot.
		if m.replica.proposed {
			m.resign("this node had fallen behind, and takes up a snapshot")
		}
		m.scheduler, m.conns, m.replica.shared = scheduler, conns, state
		copy(m.commands[:], own.Commands)
		m.setTimetable(rules.Schedules)
		m.keepUp()
	})
}
