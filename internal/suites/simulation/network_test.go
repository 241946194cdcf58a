package simulation_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"time"
)

var errUnreachable = errors.New("unreachable")

// A network loses, delays, repeats and reorders what nodes send each other.
type network struct {
	mu     sync.Mutex
	random *rand.Rand
	nodes  map[string]*node   // those that are up, by address
	cut    map[[2]string]bool // from, to
	loss   float64
}

const (
	usualLoss = 0.01
	repeats   = 0.02
	straggles = 0.02
)

func (n *network) change(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

func (n *network) heal() { n.change(func() { clear(n.cut); n.loss = usualLoss }) }

// up returns the node at an address, or nil.
func (n *network) up(address string) (found *node) {
	n.change(func() { found = n.nodes[address] })
	return found
}

// delays returns how long each copy of a message takes to arrive.
func (n *network) delays() (all []time.Duration) {
	for n.random.Float64() >= n.loss {
		longest := 5 * time.Millisecond
		if n.random.Float64() < straggles {
			longest = 2 * time.Second
		}
		if all = append(all, time.Duration(n.random.Int64N(int64(longest)))); n.random.Float64() >= repeats {
			break
		}
	}
	return all
}

// A port is the cluster.Transport of one node, or with no node an operator's.
type port struct {
	*network
	owner *node
}

// open reports whether there is a way to an address. The lock must be held.
func (p port) open(to string) bool {
	return p.owner == nil || p.nodes[p.owner.Address] == p.owner && !p.cut[[2]string{p.owner.Address, to}]
}

func (p port) Send(address string, message []byte, _ bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.open(address) {
		return
	}
	for _, delay := range p.delays() {
		time.AfterFunc(delay, func() {
			if to := p.up(address); to != nil {
				if err := to.member.Receive(message); err != nil {
					to.t.Errorf("node %s refused a message: %v", to.Name, err)
				}
			}
		})
	}
}

func (p port) Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	to := p.nodes[address]
	if to == nil || !p.open(address) || p.random.Float64() < p.loss {
		return nil, errUnreachable
	}
	r, w := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
		defer context.AfterFunc(to.alive, func() { w.CloseWithError(errUnreachable) })()
		w.CloseWithError(to.member.Answer(ctx, request, w))
	}()
	return r, nil
}
