package transport

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A node neither reads from nor writes to a connection whose command awaits a majority.
func TestAResetDoesNotKeepWakingALoopThatWantsNothing(t *testing.T) {
	p := connect(t, Config{}, false)
	poller := p.transport.(*sockets).poller.(*epoll)
	pass := func(timeout time.Duration) (events int) {
		if err := p.transport.Wait(timeout); err != nil {
			t.Fatal(err)
		}
		p.transport.Read()
		p.transport.Deliver()
		return len(poller.events)
	}

	p.link.Want(false, false)
	if err := p.client.SetLinger(0); err != nil {
		t.Fatal(err)
	}
	_ = p.client.Close()
	p.runUntil("the hang-up", func() bool { return p.link.(*socket).hungUp })
	p.link.Want(false, false) // as the server does after a hang-up

	wakeUps := 0
	for range 100 {
		wakeUps += pass(0)
	}
	if wakeUps > 0 || p.broken {
		t.Fatalf("the loop was woken %d times in 100 passes, and the link is broken: %t", wakeUps, p.broken)
	}

	p.link.Want(true, false)
	if pass(10 * time.Second); !p.broken {
		t.Error("the reset is not reported once the link is read again")
	}
}

// A child holds a copy of every descriptor between its fork and its exec.
func TestAClosedSocketBringsNoEventsWhileACopyOfItIsOpen(t *testing.T) {
	p := connect(t, Config{}, false)
	descriptor, _ := p.link.Descriptor()
	copied, err := unix.Dup(descriptor)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(copied)
	p.link.Close()
	_ = p.client.Close()
	if err := p.transport.Wait(20 * time.Millisecond); err != nil || len(p.transport.(*sockets).poller.(*epoll).events) > 0 {
		t.Errorf("the loop was woken (%v)", err)
	}
}

// A closer closes its link once that is writable, as a link over TLS does if its write fails.
type closer struct {
	link       Link
	closed     bool
	laterCalls int
}

func (c *closer) Writable()            { c.closed = true; c.link.Close() }
func (c *closer) HangUp()              {}
func (c *closer) Broken()              { c.laterCalls++ }
func (c *closer) Receive([]byte, bool) { c.laterCalls++ }

// Its descriptor may by then belong to another connection.
func TestASocketThatIsClosedWhileWritableIsNotRead(t *testing.T) {
	p := connect(t, Config{}, false)
	sock, c := p.link.(*socket), &closer{link: p.link}
	sock.receiver = c
	sock.ready(unix.EPOLLIN | unix.EPOLLOUT)
	if !c.closed || c.laterCalls > 0 {
		t.Errorf("closed: %t; the receiver was then called %d times", c.closed, c.laterCalls)
	}
}
