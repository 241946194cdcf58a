package server

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/server/transport"
)

func TestPoolsAreEmptiedOnceTrafficStops(t *testing.T) {
	now := time.Now()
	s, err := New(t.Context(), Config{MaxJobSize: 65535, Log: zerolog.Nop(), Portable: true, Now: func() time.Time { return now }})
	if err != nil {
		t.Fatal(err)
	}
	c, _ := acceptor{s}.Accept(new(hotLink), access.Peer{})
	const jobs = 400
	for i := range jobs {
		c.Receive(bench.AppendPut(nil, 0, make([]byte, 30_000+i%2*30_000)), false)
	}
	for id := range uint64(jobs) {
		c.Receive(bench.AppendDelete(nil, id+1), false)
	}
	s.transport = hotWire{s.transport, func() {}}

	if err := s.pass(); err != nil || s.pooledBytes() <= smallPools || s.idleTime() != time.Duration(poolIdleTime) {
		t.Fatalf("%d bytes are pooled, and the loop would sleep for %v: %v", s.pooledBytes(), s.idleTime(), err)
	}
	now = now.Add(time.Duration(poolIdleTime))
	if err := s.pass(); err != nil || s.pooledBytes() != 0 || s.idleTime() != transport.Forever {
		t.Errorf("at rest, %d bytes are pooled, and the loop would sleep for %v: %v", s.pooledBytes(), s.idleTime(), err)
	}
}
