package server

import (
	"net"
	"time"
)

const (
	forever time.Duration = -1
	// readSize is the most that one connection's turn takes from its socket.
	readSize = 128 << 10
	// acceptPause is how long a listener rests after an error, such as a want of
	// file descriptors, that trying again at once would only repeat.
	acceptPause = 50 * time.Millisecond
)

// keepAlive notices a vanished host within two minutes.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: time.Minute, Interval: 10 * time.Second, Count: 5}

// A poller is where the loop sleeps.
type poller interface {
	// listen takes over a listener if the poller can watch its kind.
	listen(net.Listener) (adopted bool, err error)
	// wait returns after an event, a wake or the timeout. It accepts
	// connections and notes hang-ups, but runs no command.
	wait(timeout time.Duration) error
	// read gives a turn to each connection that wait found ready.
	read()
	// wake ends a wait, from any goroutine.
	wake()
	close() error
}

// A sleeper is the poller that watches no socket, and leaves all to streams.
type sleeper chan struct{}

func newSleeper() sleeper { return make(sleeper, 1) }

func (sleeper) listen(net.Listener) (bool, error) { return false, nil }
func (sleeper) read()                             {}
func (sleeper) close() error                      { return nil }

func (p sleeper) wait(timeout time.Duration) error {
	var alarm <-chan time.Time
	if timeout != forever {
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
