package transport

import (
	"sync"
	"sync/atomic"
)

// The mailbox is how other goroutines reach the loop.
type mailbox struct {
	wake    func()
	pending atomic.Bool // lets the loop skip the lock

	mu     sync.Mutex
	posts  []func()
	closed bool
}

// post has the loop call f, in order, and reports whether it will.
func (m *mailbox) post(f func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return false
	}
	m.posts = append(m.posts, f)
	if !m.pending.Swap(true) {
		m.wake()
	}
	return true
}

func (m *mailbox) deliver() {
	if !m.pending.Load() {
		return
	}
	m.mu.Lock()
	posts := m.posts
	m.posts = nil
	m.pending.Store(false)
	m.mu.Unlock()
	for _, f := range posts {
		f()
	}
}

// close delivers the last posts. No wake follows, so the poller may go.
func (m *mailbox) close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.deliver()
}
