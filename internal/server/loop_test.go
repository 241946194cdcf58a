package server

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/server/transport"
	"beanpole/internal/storage/journal"
	"beanpole/internal/test/crashfs"
)

// A syncedLink notes how many syncs had ended when it got its reply.
type syncedLink struct {
	hotLink
	server *Server
	syncs  []uint64
}

func (l *syncedLink) Write(p transport.Pieces) (int, error) {
	l.syncs = append(l.syncs, l.server.journal.Stats().Syncs)
	return p.Len(), nil
}

func TestCommandsThatComeDuringAPassShareItsSync(t *testing.T) {
	small, large := bench.AppendPut(nil, 0, make([]byte, 10)), bench.AppendPut(nil, 0, make([]byte, 65535))
	for name, test := range map[string]struct {
		interval     time.Duration
		command      []byte
		clients      int // one sends each time that the sockets are read
		turns, syncs int
	}{
		"until no more come":       {0, small, 2, 2, 1},
		"but not without end":      {0, small, 100, 4, 1},
		"nor beyond a small write": {0, large, 100, 1, 1},
		"nor if nothing changed":   {0, []byte("list-tube-used\r\n"), 100, 1, 0},
		"nor without -f0":          {journal.SyncNever, small, 100, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := New(t.Context(), Config{
				MaxJobSize: 65535, Log: zerolog.Nop(), Portable: true,
				Journal: journal.Config{Dir: new(crashfs.Dir), SegmentSize: 1 << 20, SyncInterval: test.interval},
			})
			if err != nil {
				t.Fatal(err)
			}
			link, turns, atStart := &syncedLink{server: s}, 0, s.journal.Stats().Syncs
			s.transport = hotWire{s.transport, func() {
				if turns < test.clients {
					turns++
					c, _ := acceptor{s}.Accept(link, access.Peer{})
					c.Receive(test.command, false)
				}
			}}
			if err := s.pass(); err != nil || turns != test.turns || len(link.syncs) != turns {
				t.Fatalf("the pass had %d turns and %d replies, want %d: %v", turns, len(link.syncs), test.turns, err)
			}
			for _, syncs := range link.syncs {
				if syncs -= atStart; syncs != uint64(test.syncs) {
					t.Errorf("a reply left after %d syncs, want %d", syncs, test.syncs)
				}
			}
		})
	}
}

// A stallingWire calls a function at the end of each Wait.
type stallingWire struct {
	hotWire
	waited func()
}

func (w stallingWire) Wait(time.Duration) error {
	w.waited()
	return nil
}

// What a Wait has found is out of date if the process is frozen just after it.
func TestAPassLooksAgainAfterAStallInItsWait(t *testing.T) {
	for stall, want := range map[time.Duration]int{time.Millisecond: 1, 10 * time.Second: 2} {
		now, looks := time.Unix(1_800_000_000, 0), 0
		s, err := New(t.Context(), Config{Log: zerolog.Nop(), Portable: true, Now: func() time.Time { return now }})
		if err != nil {
			t.Fatal(err)
		}
		s.transport = stallingWire{
			hotWire{s.transport, func() {
				c, _ := acceptor{s}.Accept(new(hotLink), access.Peer{})
				c.Receive([]byte("list-tube-used\r\n"), false)
			}},
			func() { now, looks = now.Add(stall), looks+1 },
		}
		if err := s.pass(); err != nil || looks != want {
			t.Errorf("with a stall of %v, the pass looked at the sockets %d times, want %d: %v", stall, looks, want, err)
		}
	}
}
