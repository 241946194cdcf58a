package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
	"beanpole/internal/server/transport"
)

// A slowLink takes a random part of each write.
type slowLink struct {
	hotLink
	random  *rand.Rand
	written strings.Builder
}

func (l *slowLink) Write(p transport.Pieces) (int, error) {
	n := min(p.Len(), l.random.IntN(1<<l.random.IntN(19)))
	l.written.WriteString((string(p[0]) + string(p[1]) + string(p[2]))[:n])
	return n, nil
}

// Bodies of these sizes are copied, lent and shared. Another client reuses each freed buffer at once.
func TestABodyThatIsSentFromItsPlaceOutlivesItsJob(t *testing.T) {
	s, err := New(t.Context(), Config{MaxJobSize: 1 << 20, Log: zerolog.Nop(), Portable: true})
	if err != nil {
		t.Fatal(err)
	}
	s.transport = hotWire{s.transport, func() {}}
	link := &slowLink{random: rand.New(rand.NewPCG(1, 2))}
	reader, _ := acceptor{s}.Accept(link, access.Peer{})
	other, _ := acceptor{s}.Accept(new(hotLink), access.Peer{})
	for id := 1; id < 400; id += 2 {
		size := []int{100, 40_000, 60_000, 100_000}[link.random.IntN(4)]
		put := func(letter string) string {
			return fmt.Sprintf("put 0 0 60 %d\r\n%s\r\n", size, strings.Repeat(letter, size))
		}
		want := fmt.Sprintf("FOUND %d %d\r\n%s\r\n", id, size, strings.Repeat("a", size))
		other.Receive([]byte(put("a")), false)
		reader.Receive(fmt.Appendf(nil, "peek %d\r\n", id), false)
		other.Receive(fmt.Appendf(nil, "delete %d\r\n", id), false)
		reuseAt := link.random.IntN(2) // in the pass of the peek, or after it
		for pass := 0; pass <= reuseAt || link.written.Len() < len(want) && pass < 10_000; pass++ {
			if pass == reuseAt {
				other.Receive(fmt.Appendf(nil, "%sdelete %d\r\n", put("b"), id+1), false)
			}
			reader.Writable()
			if err := s.pass(); err != nil {
				t.Fatal(err)
			}
		}
		if link.written.String() != want {
			t.Fatalf("job %d of %d bytes came out changed", id, size)
		}
		link.written.Reset()
	}
	if s.buffers.held != 0 || s.buffers.shared != 0 {
		t.Errorf("%d bytes are still held, and %d shared", s.buffers.held, s.buffers.shared)
	}
}

// holdJobs returns a server without sockets, with a job of each size.
func holdJobs(t *testing.T, sizes ...int) *Server {
	s, err := New(t.Context(), Config{MaxJobSize: 8 << 20, Log: zerolog.Nop(), Portable: true})
	if err != nil {
		t.Fatal(err)
	}
	s.transport = hotWire{s.transport, func() {}}
	producer, _ := acceptor{s}.Accept(new(hotLink), access.Peer{})
	for _, size := range sizes {
		producer.Receive(fmt.Appendf(nil, "put 0 0 60 %d\r\n%s\r\n", size, strings.Repeat("a", size)), false)
	}
	if err := s.pass(); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAHugeBodyBehindALentOneIsNotCopied(t *testing.T) {
	const lent, huge = 40_000, 2 << 20
	s := holdJobs(t, lent, huge)
	link := &slowLink{random: rand.New(rand.NewPCG(1, 2))}
	reader, _ := acceptor{s}.Accept(link, access.Peer{})
	reader.Receive([]byte("peek 1\r\npeek 2\r\n"), false)
	want := fmt.Sprintf("FOUND 1 %d\r\n%s\r\nFOUND 2 %d\r\n%s\r\n", lent, strings.Repeat("a", lent), huge, strings.Repeat("a", huge))
	for pass := 0; link.written.Len() < len(want) && pass < 10_000; pass++ {
		reader.Writable()
		if err := s.pass(); err != nil {
			t.Fatal(err)
		}
		if own := s.buffers.held - s.buffers.shared; own > maxPooledBuffer {
			t.Fatalf("the connection holds %d bytes of its own", own)
		}
	}
	if link.written.String() != want {
		t.Error("the replies came out changed")
	}
}

// A lent body is copied if its reader is slow, and memory is reclaimed only after a flush.
func TestLentBodiesCountTowardsAnEarlyFlush(t *testing.T) {
	const size = 60_000
	s := holdJobs(t, size)
	for range 200 {
		reader, _ := acceptor{s}.Accept(new(hotLink), access.Peer{})
		reader.Receive([]byte("peek 1\r\npeek 1\r\n"), false)
	}
	unsent := 0
	for _, c := range s.conns {
		unsent += c.out.len()
	}
	if unsent > maxProduced {
		t.Errorf("one pass has gathered %d bytes", unsent)
	}
}
