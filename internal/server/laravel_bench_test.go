package server

import (
	"bytes"
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/config/options"
	"beanpole/internal/server/transport"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
	"beanpole/internal/storage/journal"
	"beanpole/protocol"
)

// A laravelStep is a command that Laravel sends for each job.
type laravelStep struct {
	command string
	takesID bool
	reply   protocol.Reply
}

func laravelSteps(body []byte) []laravelStep {
	return []laravelStep{
		{"use default\r\n", false, protocol.Using},
		{string(bench.AppendPut(nil, 0, body)), false, protocol.Inserted},
		{"watch default\r\n", false, protocol.Watching},
		{"list-tubes-watched\r\n", false, protocol.OK},
		{"reserve-with-timeout 0\r\n", false, protocol.Reserved},
		{"stats-job ", true, protocol.OK},
		{"delete ", true, protocol.Deleted},
	}
}

// A laravelClient is a link that sends each command once it has the reply to the last.
type laravelClient struct {
	hotLink
	wire     *laravelWire
	conn     transport.Receiver
	step     int
	id, line []byte
}

func (c *laravelClient) send() {
	step := c.wire.steps[c.step]
	if c.line = append(c.line[:0], step.command...); step.takesID {
		c.line = append(append(c.line, c.id...), protocol.CRLF...)
	}
	c.conn.Receive(c.line, false)
}

func (c *laravelClient) Write(p transport.Pieces) (int, error) {
	w := c.wire
	want := w.steps[c.step].reply
	rest, ok := bytes.CutPrefix(p[0], []byte(want))
	switch {
	case !ok:
		w.b.Fatalf("got %.40q, want %s", p[0], want)
	case want == protocol.Reserved:
		id, _, _ := bytes.Cut(rest[1:], []byte(" "))
		c.id = append(c.id[:0], id...)
	case want == protocol.Deleted:
		w.finished++
	}
	c.step, w.answered = (c.step+1)%len(w.steps), append(w.answered, c)
	return p.Len(), nil
}

// A laravelWire is a transport without sockets. It sleeps only while all its clients wait for a sync.
type laravelWire struct {
	transport.Transport
	b        *testing.B
	steps    []laravelStep
	answered []*laravelClient
	finished int // jobs
}

func (w *laravelWire) Wait(timeout time.Duration) error {
	if len(w.answered) > 0 {
		return nil
	}
	return w.Transport.Wait(timeout)
}

func (w *laravelWire) Read() {
	n := len(w.answered)
	for _, c := range w.answered[:n] {
		c.send()
	}
	w.answered = slices.Delete(w.answered, 0, n)
}

// BenchmarkLaravel times a job of Laravel's, from many clients, under the default settings.
func BenchmarkLaravel(b *testing.B) {
	const clients = 256
	body, err := os.ReadFile("../payload/testdata/laravel.json")
	if err != nil {
		b.Fatal(err)
	}
	o := options.Defaults()
	s, err := New(b.Context(), Config{
		MaxJobSize: o.MaxJobSize, MaxMemory: 1 << 30, Log: zerolog.Nop(),
		History: history.Options{Dir: disk.Dir(b.TempDir()), Limit: o.HistorySize},
		Journal: journal.Config{
			Dir: disk.Dir(b.TempDir()), SegmentSize: o.SegmentSize, SyncInterval: o.SyncInterval, SyncPuts: o.SyncPuts, BodyCache: 256 << 20,
		},
	})
	if err != nil {
		b.Fatal(err)
	}
	wire := &laravelWire{Transport: s.transport, b: b, steps: laravelSteps(body)}
	s.transport = wire
	for range clients {
		c := &laravelClient{wire: wire}
		c.conn, _ = acceptor{s}.Accept(c, access.Peer{})
		wire.answered = append(wire.answered, c)
	}
	b.ReportAllocs()
	for jobs := 0; b.Loop(); jobs++ {
		for wire.finished <= jobs {
			if err := s.pass(); err != nil {
				b.Fatal(err)
			}
		}
	}
	ended, cancel := context.WithCancel(b.Context())
	cancel()
	if err := s.Serve(ended); err != nil { // closes the log
		b.Fatal(err)
	}
}
