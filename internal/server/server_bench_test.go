package server

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/server/transport"
	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/history"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/host"
	"beanpole/protocol"
)

// What a hot server keeps on disk.
const inMemory, logged, loggedWithHistory = "nothing", "log", "history"

func hotServer(tb testing.TB, keeps string, listeners ...net.Listener) *Server {
	config := Config{Listeners: listeners, MaxJobSize: 65535, Log: zerolog.Nop()}
	if keeps == loggedWithHistory {
		config.History = history.Options{Dir: disk.Dir(tb.TempDir()), Limit: 1 << 30}
	}
	if keeps != inMemory {
		config.Journal = journal.Config{Dir: disk.Dir(tb.TempDir()), SegmentSize: 10 << 20, SyncInterval: journal.SyncNever}
	}
	s, err := New(tb.Context(), config)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// hotJobs writes the commands of whole jobs for a fresh server, whose ids it can foresee.
type hotJobs struct {
	statsJob bool
	lastID   uint64
	buf      []byte
}

var hotPut = bench.AppendPut(nil, 0, make([]byte, 256))

// next puts all the jobs, then reserves them, then deletes them.
func (h *hotJobs) next(jobs int) []byte {
	h.buf = h.buf[:0]
	for range jobs {
		h.buf = append(h.buf, hotPut...)
	}
	for range jobs {
		h.buf = append(h.buf, "reserve\r\n"...)
	}
	for range jobs {
		h.lastID++
		if h.statsJob {
			h.buf = append(strconv.AppendUint(append(h.buf, "stats-job "...), h.lastID, 10), protocol.CRLF...)
		}
		h.buf = bench.AppendDelete(h.buf, h.lastID)
	}
	return h.buf
}

// The count covers the whole process: socket, parser, scheduler, journal and client.
func TestAJobAllocatesNothingFromSocketToDisk(t *testing.T) {
	for _, keeps := range []string{inMemory, logged, loggedWithHistory} {
		t.Run(keeps, func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("the count is pinned for epoll")
			}
			c, jobs := hotDial(t, keeps), hotJobs{statsJob: true}
			depths, most := []int{1, 16}, 0.0
			if keeps == loggedWithHistory { // its writer opens files for each batch, which has hundreds of jobs
				depths, most = []int{32}, 15
			}
			for _, depth := range depths {
				replies := slices.Concat(
					slices.Repeat([]protocol.Reply{protocol.Inserted}, depth),
					slices.Repeat([]protocol.Reply{protocol.Reserved}, depth),
					slices.Repeat([]protocol.Reply{protocol.OK, protocol.Deleted}, depth),
				)
				if n := testing.AllocsPerRun(200, func() {
					err := c.Exchange(jobs.next(depth), 1, nil, replies...)
					if err != nil {
						t.Fatal(err)
					}
				}); n > most {
					t.Errorf("a write of %d jobs allocates %v times", depth, n)
				}
			}
		})
	}
}

func hotDial(t *testing.T, keeps string) *bench.Conn {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	s, served := hotServer(t, keeps, l), make(chan error)
	go func() { served <- s.Serve(t.Context()) }()
	t.Cleanup(func() {
		_ = conn.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return bench.NewConn(conn, 64<<10)
}

// A hotWire stands in for the transport and for one socket, and leaves the kernel
// out of a profile but for the log's writes.
type hotWire struct {
	transport.Transport
	turn func()
}

func (w hotWire) Wait(time.Duration) error { return nil }
func (w hotWire) Read()                    { w.turn() }

type hotLink struct{ finished int } // writes that end with a job's last reply

func (l *hotLink) Want(_, _ bool)          {}
func (l *hotLink) Descriptor() (int, bool) { return 0, false }
func (l *hotLink) Close()                  {}
func (l *hotLink) Sending() int            { return 0 }
func (l *hotLink) Write(p transport.Pieces) (int, error) {
	if bytes.HasSuffix(p[0], []byte("DELETED\r\n")) {
		l.finished++
	}
	return p.Len(), nil
}

// BenchmarkLoop times a job, with 64 of them in each pass.
func BenchmarkLoop(b *testing.B) {
	const depth = 64
	for _, keeps := range []string{inMemory, logged, loggedWithHistory} {
		for _, statsJob := range []bool{false, true} {
			b.Run(fmt.Sprintf("keeps=%s/stats-job=%t", keeps, statsJob), func(b *testing.B) {
				s, link, jobs := hotServer(b, keeps), new(hotLink), hotJobs{statsJob: statsJob}
				c, _ := acceptor{s}.Accept(link, access.Peer{})
				wire := &hotWire{s.transport, func() { c.Receive(jobs.next(depth), false) }}
				s.transport = wire
				b.ReportAllocs()
				user, system := host.CPUTime()
				for i := 0; b.Loop(); i++ {
					if i%depth != 0 {
						continue
					}
					if err := s.pass(); err != nil || link.finished != i/depth+1 {
						b.Fatalf("pass %d did not finish its jobs: %v", i/depth, err)
					}
				}
				userAfter, systemAfter := host.CPUTime()
				b.ReportMetric(float64(userAfter-user+systemAfter-system)/float64(b.N), "cpu-ns/op") // on all threads

				wire.turn = func() {}
				ended, cancel := context.WithCancel(b.Context())
				cancel()
				if err := s.Serve(ended); err != nil { // closes the log
					b.Fatal(err)
				}
			})
		}
	}
}
