//go:build linux

package soak_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"
)

// A nuisance misbehaves on one connection, and expects nothing of the server.
// It may call linger to keep the connection open for a while.
type nuisance func(c *client, random *rand.Rand, linger func())

var filler = make([]byte, 2*maxJobSize)

const takeJob = "watch " + tube + "\r\nignore default\r\nreserve\r\n"

var nuisances = []nuisance{
	neverRead, readSlowly, stallUpload, stallUpload, fallSilent, halfClose, reset, sendGarbage, sendOversized, speakHTTP,
}

func (c *client) send(text string) { _, _ = io.WriteString(c, text) }

func neverRead(c *client, random *rand.Rand, linger func()) {
	c.send(strings.Repeat(fmt.Sprintf("peek %d\r\n", 1+random.IntN(2)), 500))
	linger()
}

func readSlowly(c *client, _ *rand.Rand, _ func()) {
	c.send(strings.Repeat("peek 1\r\nstats\r\n", 200))
	for range 100 {
		_, _ = io.CopyN(io.Discard, c, 4096)
		time.Sleep(10 * time.Millisecond)
	}
}

func stallUpload(c *client, random *rand.Rand, linger func()) {
	c.send(fmt.Sprintf("put 0 0 5 %d\r\n", maxJobSize))
	_, _ = c.Write(filler[:random.IntN(maxJobSize)])
	linger()
}

// fallSilent is a worker whose host has gone: it holds a job, or has not even shaken hands.
func fallSilent(c *client, random *rand.Rand, linger func()) {
	if random.IntN(2) == 0 {
		c.send(takeJob)
	}
	linger()
}

func halfClose(c *client, _ *rand.Rand, linger func()) {
	c.send(takeJob + "peek 2\r\nput 0 0 5 10\r\nhalf")
	_ = c.socket.CloseWrite()
	linger()
}

func reset(c *client, random *rand.Rand, _ func()) {
	c.send(takeJob)
	_, _ = io.CopyN(io.Discard, c, random.Int64N(24))
	_ = c.socket.SetLinger(0)
}

// sendGarbage goes under any TLS half of the time.
func sendGarbage(c *client, random *rand.Rand, _ func()) {
	garbage := make([]byte, random.IntN(20_000))
	for i := range garbage {
		garbage[i] = byte(random.Uint32())
	}
	_, _ = []net.Conn{c, c.socket}[random.IntN(2)].Write(garbage)
}

func sendOversized(c *client, random *rand.Rand, _ func()) {
	size := maxJobSize + 1 + random.IntN(maxJobSize)
	_, _ = c.do("put 0 0 5 %d\r\n%s", size, filler[:size])
}

// speakHTTP would put a job that the ledger does not know.
func speakHTTP(c *client, _ *rand.Rand, _ func()) {
	_, _ = c.do("POST / HTTP/1.1\r\nHost: localhost\r\n\r\nuse %s\r\nput 0 0 5 1\r\nx", tube)
}

// bad runs a nuisance on a new connection each round.
func (s *soak) bad(secure bool, misbehave nuisance) func(context.Context, *rand.Rand) {
	return func(ctx context.Context, random *rand.Rand) {
		c, err := s.dial(secure)
		if err != nil {
			s.t.Errorf("cannot connect: %v", err)
			<-ctx.Done()
			return
		}
		defer c.socket.Close()
		defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
		misbehave(c, random, func() { sleep(ctx, time.Duration(random.Int64N(int64(s.period()/2)))) })
	}
}

// flood opens more connections than the server has descriptors.
func (s *soak) flood(ctx context.Context, random *rand.Rand) {
	sleep(ctx, s.period()/6)
	for range descriptors + 100 {
		if c, err := s.dial(random.IntN(4) == 0); err == nil {
			defer c.socket.Close()
		}
	}
	sleep(ctx, s.period()/20)
}
