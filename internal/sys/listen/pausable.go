package listen

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// A Pausable is a listener that can leave new connections in the kernel's queue for a while.
type Pausable struct {
	*net.TCPListener
	paused sync.RWMutex
}

// Accept waits for the next connection, and for the end of any pause.
func (l *Pausable) Accept() (net.Conn, error) {
	for {
		l.paused.RLock()
		c, err := l.TCPListener.Accept()
		l.paused.RUnlock()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return c, err
		}
	}
}

// Pause returns once no Accept is under way. Resume must follow.
func (l *Pausable) Pause() {
	_ = l.SetDeadline(time.Now()) // fails only if the listener is closed, which ends Accept too
	l.paused.Lock()
}

// Resume ends a pause.
func (l *Pausable) Resume() {
	_ = l.SetDeadline(time.Time{})
	l.paused.Unlock()
}
