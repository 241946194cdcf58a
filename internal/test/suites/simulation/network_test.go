package simulation_test

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"time"

	"beanpole/internal/cluster"
)

var errUnreachable = errors.New("unreachable")

// A network loses, delays, repeats and reorders what nodes send each other.
type network struct {
	nodes map[string]*node   // those that are up, by address
	cut   map[[2]string]bool // from, to
	loss  float64
	// bulkDelay holds up the messages that are not urgent, which have links of their own.
	bulkDelay map[[2]string]time.Duration
}

// These are the chances that a message is lost, repeated or very late.
const (
	usualLoss    = 0.01
	repeatChance = 0.02
	lateChance   = 0.02
)

const usualDelay = 5 * time.Millisecond

func (n *network) heal() {
	clear(n.cut)
	n.loss = usualLoss
}

// A port is the cluster.Transport of one node, or with no node an operator's.
type port struct {
	*world
	owner *node
}

// reaches reports whether there is a way to an address.
func (p port) reaches(to string) bool {
	return p.owner == nil || p.network.nodes[p.owner.Address] == p.owner && !p.network.cut[[2]string{p.owner.Address, to}]
}

// delays returns how long each copy of a message takes to arrive.
func (p port) delays() (all []time.Duration) {
	for p.random.Float64() >= p.network.loss {
		longest := usualDelay
		if p.random.Float64() < lateChance {
			longest = 2 * time.Second
		}
		if all = append(all, p.upTo(longest)); p.random.Float64() >= repeatChance {
			break
		}
	}
	return all
}

func (p port) Send(address string, message []byte, urgent bool) {
	var extra time.Duration
	if !urgent {
		extra = p.network.bulkDelay[[2]string{p.owner.Address, address}]
	}
	if !p.reaches(address) || extra == forever {
		return
	}
	p.record("%s sends %s %d bytes with the checksum %x", p.owner.Name, address, len(message), crc32.ChecksumIEEE(message))
	for _, delay := range p.delays() {
		p.after(delay+extra, func() {
			if to := p.network.nodes[address]; to != nil {
				if err := to.member.Receive(message); err != nil && !errors.Is(err, cluster.ErrMisdirected) {
					p.t.Errorf("node %s refused a message: %v", to.Name, err)
				}
			}
		})
	}
}

// Call cuts the answer short if the node stops or is cut off while it is on its way.
func (p port) Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error) {
	if p.owner == nil {
		p.block(func() {}) // an Admin sleeps between its calls, and wakes without a turn
	}
	p.sleep(p.upTo(usualDelay))
	to := p.network.nodes[address]
	if to == nil || !p.reaches(address) || p.random.Float64() < p.network.loss {
		return nil, errUnreachable
	}
	var answer bytes.Buffer
	err := to.member.Answer(ctx, request, &answer)
	p.sleep(p.upTo(usualDelay))
	if p.network.nodes[address] != to || !p.reaches(address) {
		answer.Truncate(p.random.IntN(answer.Len() + 1))
	}
	return io.NopCloser(&answer), errors.Join(err, ctx.Err())
}
