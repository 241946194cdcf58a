package conversation

import (
	"context"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/server"
	"beanpole/internal/server/memory"
	"beanpole/internal/test/testbed"
)

// A service is a queue that starts empty, and ends with the test.
type service interface {
	Address() string
}

// A controlled service runs on a fake clock. Each method returns once it has
// taken effect.
type controlled interface {
	service
	// Advance moves the clock, and fires the timers that come due.
	Advance(d time.Duration)
	Drain(on bool)
	// Settle lets the service read what has been sent.
	Settle()
}

type external string

func (e external) Address() string { return string(e) }

func startBeanstalkd(t *testing.T, s *Script) service {
	t.Helper()
	return external(testbed.Beanstalkd(t, "-z", strconv.Itoa(s.maxJobSize)).Addr)
}

// inProcess is one server, with no log.
type inProcess struct {
	t       *testing.T
	server  *server.Server
	address string
	elapsed *atomic.Int64
	passed  chan struct{} // signalled at the end of each pass of the loop
}

func startNative(t *testing.T, s *Script) service {
	t.Helper()
	return startInProcess(t, s, loopback(t), new(atomic.Int64), server.Config{})
}

func startPortable(t *testing.T, s *Script) service {
	t.Helper()
	return startInProcess(t, s, loopback(t), new(atomic.Int64), server.Config{Portable: true})
}

func startPortableBytewise(t *testing.T, s *Script) service {
	t.Helper()
	return startInProcess(t, s, bytewiseListener{loopback(t)}, new(atomic.Int64), server.Config{Portable: true})
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// startInProcess takes Portable and Cluster from how.
func startInProcess(t *testing.T, s *Script, l net.Listener, elapsed *atomic.Int64, how server.Config) *inProcess {
	t.Helper()
	p := &inProcess{t: t, address: l.Addr().String(), elapsed: elapsed, passed: make(chan struct{}, 1)}
	var err error
	p.server, err = server.New(t.Context(), server.Config{
		Listeners:  []net.Listener{l},
		Portable:   how.Portable,
		Cluster:    how.Cluster,
		MaxJobSize: s.maxJobSize,
		Version:    "v1.2.3",
		Log:        zerolog.Nop(),
		Now:        func() time.Time { return time.Unix(1_800_000_000, p.elapsed.Load()) },
		Memory: func(memory.Usage) {
			select {
			case p.passed <- struct{}{}:
			default:
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	runUntilCleanup(t, p.server.Serve)
	return p
}

func runUntilCleanup(t *testing.T, run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func (p *inProcess) Address() string { return p.address }

// Advance adds a little, since each command takes a nanosecond even while the
// clock stands still.
func (p *inProcess) Advance(d time.Duration) {
	p.elapsed.Add(int64(d + 10*time.Microsecond))
	p.Settle()
}

func (p *inProcess) Drain(on bool) {
	p.server.Drain(on)
	p.Settle()
}

// Settle waits for a whole pass that began after the call. The first signal
// may be an old one, and the second from a pass that was under way.
func (p *inProcess) Settle() {
	for range 3 {
		p.server.Wake()
		select {
		case <-p.passed:
		case <-time.After(testbed.Patience):
			p.t.Fatal("the event loop does not wake")
		}
	}
}

// A bytewiseListener's connections yield one byte a read.
type bytewiseListener struct{ net.Listener }

func (l bytewiseListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return bytewiseConn{conn}, err
}

type bytewiseConn struct{ net.Conn }

func (c bytewiseConn) Read(p []byte) (int, error) { return c.Conn.Read(p[:1]) }
