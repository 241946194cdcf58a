package testbed

import (
	"bytes"
	"net"
	"sync"
	"testing"
	"time"
)

// A network stands between a cluster's nodes, and holds up the bytes that would
// cross a partition. It closes nothing, as a real one would not.
type network struct {
	t testing.TB

	mu    sync.Mutex
	nodes []*Node
	apart map[*Node]bool
}

// Relayed makes a cluster that has yet to start ready for Partition. Its links must be plain.
func (c *Cluster) Relayed() *Cluster {
	c.t.Helper()
	c.network = &network{t: c.t, apart: map[*Node]bool{}}
	for _, n := range c.Nodes {
		c.network.relay(n)
	}
	return c
}

// Partition cuts these nodes off from the rest, in place of any earlier cut. With
// none, it heals the network. Clients and commands still reach every node.
func (c *Cluster) Partition(side ...*Node) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	clear(c.network.apart)
	for _, n := range side {
		c.network.apart[n] = true
	}
}

func (w *network) relay(to *Node) {
	w.t.Helper()
	to.listen = "127.0.0.1:" + FreePort(w.t)
	listener, err := net.Listen("tcp", to.Peer)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = listener.Close() })
	w.mu.Lock()
	w.nodes = append(w.nodes, to)
	w.mu.Unlock()
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			out, err := net.Dial("tcp", to.listen)
			if err != nil {
				_ = in.Close()
				continue
			}
			l := &relayedLink{network: w, to: to}
			go l.pump(in, out, true)
			go l.pump(out, in, false)
		}
	}()
}

// A relayedLink learns its sender from the address that a message starts with.
// A call has none, and always gets through.
type relayedLink struct {
	*network
	from, to *Node
	head     []byte
}

func (l *relayedLink) pump(src, dst net.Conn, forward bool) {
	defer func() { _, _ = src.Close(), dst.Close() }()
	for buf := make([]byte, 32<<10); ; {
		n, err := src.Read(buf)
		if forward {
			l.identify(buf[:n])
		}
		for l.cut() && l.t.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		if _, writeErr := dst.Write(buf[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (l *relayedLink) identify(p []byte) {
	const enough = 80
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head = append(l.head, p[:min(len(p), enough-len(l.head))]...)
	for _, n := range l.nodes {
		if l.from == nil && bytes.Contains(l.head, append([]byte{byte(len(n.Peer))}, n.Peer...)) {
			l.from = n
		}
	}
}

func (l *relayedLink) cut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.from != nil && l.apart[l.from] != l.apart[l.to]
}
