package transport

import (
	"errors"
	"net"
	"time"

	"beanpole/internal/config/access"
)

// A poller is where the loop sleeps. Its methods are as in Transport.
type poller interface {
	// listen takes over a listener if the poller can watch its kind.
	listen(net.Listener) (adopted bool, err error)
	adopt(descriptor int, r Receiver) (Link, error)
	// take is adopt for a connection, which it closes if it succeeds.
	take(net.Conn, Receiver) (Link, error)
	// admit offers a connection to the Handler as a plain socket, if the poller can watch it.
	admit(net.Conn, access.Peer) bool
	wait(timeout time.Duration) error
	read()
	// wake ends a wait, from any goroutine.
	wake()
	close() error
}

// A sleeper is the poller that watches no socket, and leaves all to streams.
type sleeper chan struct{}

func newSleeper() sleeper { return make(sleeper, 1) }

func (sleeper) listen(net.Listener) (bool, error) { return false, nil }
func (sleeper) admit(net.Conn, access.Peer) bool  { return false }
func (sleeper) read()                             {}
func (sleeper) close() error                      { return nil }

func (sleeper) adopt(int, Receiver) (Link, error)     { return nil, errors.ErrUnsupported }
func (sleeper) take(net.Conn, Receiver) (Link, error) { return nil, errors.ErrUnsupported }

func (p sleeper) wait(timeout time.Duration) error {
	var alarm <-chan time.Time
	if timeout != Forever {
		alarm = time.After(timeout)
	}
	select {
	case <-p:
	case <-alarm:
	}
	return nil
}

func (p sleeper) wake() {
	select {
	case p <- struct{}{}:
	default:
	}
}
