package server

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/access"
	"beanpole/internal/bench"
)

func TestSparesAreGivenUpOnceTrafficStops(t *testing.T) {
	now := time.Now()
	s, err := New(t.Context(), Config{MaxJobSize: 65535, Log: zerolog.Nop(), Portable: true, Now: func() time.Time { return now }})
	if err != nil {
		t.Fatal(err)
	}
	c, _ := s.accept(new(hotLink), access.Peer{})
	const jobs = 400
	for i := range jobs {
		s.receive(c, bench.AppendPut(nil, 0, make([]byte, 30_000+i%2*30_000)))
	}
	for id := range uint64(jobs) {
		s.receive(c, bench.AppendDelete(nil, id+1))
	}
	s.poller = hotWire{s.poller, func() {}}

	if err := s.pass(); err != nil || s.spareBytes() <= keptAtRest || s.idleTime() != time.Duration(spareRest) {
		t.Fatalf("%d bytes are spare, and the loop would sleep for %v: %v", s.spareBytes(), s.idleTime(), err)
	}
	now = now.Add(time.Duration(spareRest))
	if err := s.pass(); err != nil || s.spareBytes() != 0 || s.idleTime() != forever {
		t.Errorf("at rest, %d bytes are spare, and the loop would sleep for %v: %v", s.spareBytes(), s.idleTime(), err)
	}
}
