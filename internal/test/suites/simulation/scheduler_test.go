package simulation_test

import (
	"cmp"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// A scheduler runs the simulation's goroutines one at a time, in an order that
// the seed decides. So they share the world's state without locks.
//
// A goroutine that wakes up waits for its turn. The next turn begins only when
// every goroutine is blocked. That includes those inside a server, which take no
// turns: each call to a server ends the caller's turn, so a server has finished
// with one event before it gets the next.
type scheduler struct {
	order   *rand.Rand
	arrived chan struct{}

	mu      sync.Mutex
	tickets uint64
	waiting []waiter
}

// A waiter got its ticket during a turn, so tickets are the same in every run,
// although the order in which goroutines wake up is not.
type waiter struct {
	ticket uint64
	turn   chan struct{}
}

func startScheduler(random *rand.Rand) *scheduler {
	s := &scheduler{order: random, arrived: make(chan struct{}, 1)}
	go func() {
		for range s.arrived {
			for synctest.Wait(); s.giveTurn(); {
				synctest.Wait()
			}
		}
	}()
	return s
}

// stopScheduling may be called once all other goroutines have ended.
func (s *scheduler) stopScheduling() { close(s.arrived) }

func (s *scheduler) giveTurn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return false
	}
	slices.SortFunc(s.waiting, func(a, b waiter) int { return cmp.Compare(a.ticket, b.ticket) })
	i := s.order.IntN(len(s.waiting))
	close(s.waiting[i].turn)
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return true
}

// Suspend implements cluster.Scheduler.
func (s *scheduler) Suspend() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tickets++
	w := waiter{s.tickets, make(chan struct{})}
	return func() {
		s.mu.Lock()
		s.waiting = append(s.waiting, w)
		s.mu.Unlock()
		select {
		case s.arrived <- struct{}{}:
		default:
		}
		<-w.turn
	}
}

// block ends the caller's turn with a function, and waits for another turn.
func (s *scheduler) block(f func()) {
	defer s.Suspend()()
	f()
}

func (s *scheduler) sleep(d time.Duration) { s.block(func() { time.Sleep(d) }) }

func (s *scheduler) spawn(group *sync.WaitGroup, f func()) {
	resume := s.Suspend()
	group.Go(func() {
		resume()
		f()
	})
}

func (s *scheduler) after(d time.Duration, f func()) {
	resume := s.Suspend()
	time.AfterFunc(d, func() {
		resume()
		f()
	})
}

// A scheduledConn is a client's connection to a server. Each use of it ends a turn.
type scheduledConn struct {
	net.Conn
	*scheduler
}

func (c scheduledConn) Read(p []byte) (int, error) {
	defer c.Suspend()()
	return c.Conn.Read(p)
}

func (c scheduledConn) Write(p []byte) (int, error) {
	defer c.Suspend()()
	return c.Conn.Write(p)
}

func (c scheduledConn) Close() error {
	defer c.Suspend()()
	return c.Conn.Close()
}
