package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

const (
	pollEvery    = 250 * time.Millisecond
	publishEvery = time.Second
	// pollTimeout is how long a server may be silent before the next one is tried.
	pollTimeout = 3 * time.Second
)

// errUnfit is wrapped by the errors that no retry mends.
var errUnfit = errors.New("cannot supervise")

// A reading is the outcome of one poll.
type reading struct {
	err                error
	servable, reserved int
	others             []status
	// holders has the client ports of the connections that hold a job. It is nil if this
	// poll has not found that out.
	holders map[uint16]bool
	census  *census // nil unless this poll has listed the connections
}

// A monitor polls the server. Only own and hasWorkers are shared with other goroutines.
type monitor struct {
	*Settings
	id         string
	own        atomic.Pointer[status]
	hasWorkers atomic.Bool // those that are stopping too

	session *client.Session
	server  int // the index of the one in use

	published           status
	publishedAt, listed time.Time
	roster              roster
	others              []status
	idle                bool // the last poll found no job
}

func (m *monitor) run(ctx context.Context, readings chan<- *reading) {
	defer m.disconnect()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		r, err := m.poll(ctx)
		if err != nil {
			r, m.server = &reading{err: err}, (m.server+1)%len(m.Servers)
			m.disconnect()
		}
		select {
		case readings <- r:
			<-ticker.C
		case <-ctx.Done():
			return
		}
	}
}

func (m *monitor) disconnect() {
	if m.session != nil {
		m.session.Close()
		m.session = nil
	}
}

func (m *monitor) poll(ctx context.Context) (*reading, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	fresh := m.session == nil
	if fresh {
		conn, err := m.Servers[m.server](ctx)
		if err != nil {
			return nil, err
		}
		m.session, m.roster = client.NewSession(conn), roster{}
	}
	defer context.AfterFunc(ctx, m.session.Close)()
	r, err := m.read(time.Now(), fresh)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("no reply within %v", pollTimeout)
	case errors.Is(err, client.ErrUnsupported):
		return nil, fmt.Errorf("%w: %w", errUnfit, err)
	case errors.Is(err, client.ErrInternal):
		return nil, fmt.Errorf("%w without the right to observe the tubes: %w", errUnfit, err)
	}
	return r, err
}

func (m *monitor) read(now time.Time, fresh bool) (*reading, error) {
	if fresh {
		// An observer sees only the connections that have to do with its tubes.
		if err := m.session.Use(m.Tubes[0]); err != nil {
			return nil, err
		}
	}
	if err := m.publish(now, fresh); err != nil {
		return nil, err
	}
	r := new(reading)
	for _, name := range m.Tubes {
		servable, reserved, err := m.session.Need(name)
		if errors.Is(err, client.ErrPartOfPool) {
			return nil, fmt.Errorf("%w: %w", errUnfit, err)
		} else if err != nil {
			return nil, err
		}
		r.servable, r.reserved = r.servable+servable, r.reserved+reserved
	}
	if m.idle = r.servable+r.reserved == 0; m.idle {
		m.roster.excuse(now)
	}
	// The list can be long, so it is read only while it can change a decision.
	matters := r.servable+r.reserved+m.published.workers > 0 || m.hasWorkers.Load()
	if fresh || matters && now.Sub(m.listed) >= publishEvery {
		if err := m.list(now, r); err != nil {
			return nil, err
		}
	}
	if r.holders == nil && r.reserved == 0 {
		r.holders = map[uint16]bool{}
	}
	r.others = m.others
	return r, nil
}

func (m *monitor) publish(now time.Time, fresh bool) error {
	own := *m.own.Load()
	own.id, own.beat = m.id, m.published.beat
	// Without jobs no share depends on a beat, which a cluster would write to every disk.
	if !fresh && own == m.published && (m.idle || now.Sub(m.publishedAt) < publishEvery) {
		return nil
	}
	own.beat++
	m.published, m.publishedAt = own, now
	return m.session.Name(own.name(teamOf(m.Tubes)))
}

func (m *monitor) list(now time.Time, r *reading) error {
	var others []status
	team := teamOf(m.Tubes)
	r.holders, r.census = map[uint16]bool{}, &census{asked: now, reserving: map[netip.AddrPort]bool{}}
	for after := uint64(0); ; {
		page, err := m.session.Connections(protocol.MaxPage, after)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			m.others, m.listed = m.roster.update(now, others), now
			return nil
		}
		for _, c := range page {
			if s, ok := parseStatus(c.Name, team); ok && s.id != m.id {
				others = append(others, s)
			}
			// A worker that has been silent since its job timed out may still be running it.
			holds := c.Reserved > 0 || c.LostBy == "timeout"
			if address, err := netip.ParseAddrPort(c.Address); err == nil && (c.Worker || holds) {
				r.census.reserving[address] = true
				// The port alone is compared, since NAT changes the address and mostly keeps the port.
				if holds {
					r.holders[address.Port()] = true
				}
			}
			r.census.anyHeld = r.census.anyHeld || holds
			after = c.ID
		}
	}
}
