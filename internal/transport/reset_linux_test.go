package transport

import (
	"testing"
	"time"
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
