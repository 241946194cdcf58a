package compat_test

import (
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"beanpole/internal/test/testbed"
)

func (c *comparison) makeMove() {
	p := oneOf(c, c.peers...)
	switch n := c.rand.IntN(100); {
	case n < 2, n < 10 && p.awaited != nil:
		c.reconnect(p)
	case p.awaited != nil:
	case n < 12:
		c.reserveAndWait(p)
	case n < 22:
		c.sendMalformed(p)
	case n < 27:
		c.sendPipeline(p)
	case n < 30:
		// Not in a pipeline: beanstalkd ends a pause of 0 between reads.
		c.ask(p, "pause-tube "+c.tube()+" "+oneOf(c, "0", "0", c.duration()))
	default:
		c.ask(p, c.command(p))
	}
}

// keepPausedTube has the observer watch a tube while it is paused, since beanstalkd forgets
// the pause of a tube that it removes.
func (c *comparison) keepPausedTube(command string) {
	words := strings.Fields(strings.TrimPrefix(command, "pause-tube"))
	switch name := words[0]; {
	case name == "default":
	case strings.Trim(words[1], "+-0") == "":
		c.ask(c.observer, "ignore "+name)
	default:
		c.ask(c.observer, "watch "+name)
	}
}

func (c *comparison) sendPipeline(p *twin) {
	commands := make([]string, 2+c.rand.IntN(4))
	for i := range commands {
		commands[i] = c.command(p)
	}
	c.send(p, commands...)
	for _, command := range commands {
		c.receive(p, command)
	}
}

func (c *comparison) sendMalformed(p *twin) {
	c.ask(c.observer, "stats") // so that nothing earlier is excused
	if c.ask(p, c.malformed(p))[0] == "BAD_FORMAT" {
		c.excuseCounts()
	}
}

// endBodiesWrongly comes last, since beanstalkd spends an id on each such put.
func (c *comparison) endBodiesWrongly() {
	for _, p := range c.peers {
		if p.awaited == nil {
			c.send(p, c.put()+"??list-tube-used")
			c.receive(p, "put")
			c.receive(p, "list-tube-used")
		}
	}
}

// awaitedTubes returns the tubes that somebody is waiting on.
func (c *comparison) awaitedTubes() (tubes []string) {
	for _, p := range c.peers {
		tubes = append(tubes, p.awaited...)
	}
	return tubes
}

// reserveAndWait sends a reserve that may block. No two clients wait on one
// tube, since beanstalkd does not serve them in the order of their coming.
func (c *comparison) reserveAndWait(p *twin) {
	watched := c.listed(p, "list-tubes-watched")
	if slices.ContainsFunc(c.awaitedTubes(), func(name string) bool { return slices.Contains(watched, name) }) {
		return
	}
	command := oneOf(c, "reserve", "reserve-with-timeout 1000")
	counter := "cmd-" + strings.Fields(command)[0]
	before := c.counters(0)[counter]

	p.awaited, p.pipeline = watched, []string{command}
	if c.rand.IntN(3) == 0 {
		p.pipeline = append(p.pipeline, "list-tube-used")
	}
	c.send(p, p.pipeline...)
	c.awaitCount(counter, before+1)
}

// collectWoken reads the replies of the clients that wait no longer.
func (c *comparison) collectWoken() {
	for _, p := range c.peers {
		if p.awaited != nil && slices.Contains(c.ask(c.observer, "stats-tube "+p.awaited[0]), "current-waiting: 0") {
			c.finishReserve(p)
		}
	}
}

func (c *comparison) finishReserve(p *twin) {
	for _, command := range p.pipeline {
		c.receive(p, command)
	}
	p.awaited, p.pipeline = nil, nil
}

// reconnect ends a client in one of the ways there are, and replaces it.
func (c *comparison) reconnect(p *twin) {
	if len(p.held) > 1 && len(c.awaitedTubes()) > len(p.awaited) {
		return // a waiter would get beanpole's most urgent job, and beanstalkd's first
	}
	switch way := c.rand.IntN(3); {
	case way == 0 && p.awaited == nil:
		c.send(p, oneOf(c, "quit", "quit now"))
		c.expectEnd(p)
	case way == 1:
		c.note(p, " closes its side")
		for _, conn := range p.conns {
			if err := conn.Conn.(*net.TCPConn).CloseWrite(); err != nil {
				c.t.Fatal(err)
			}
		}
		c.finishReserve(p)
		c.expectEnd(p)
	case len(p.pipeline) > 1:
		return // how much of it runs would depend on when a write fails
	default:
		c.note(p, " closes")
	}
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	c.awaitCount("current-connections", conversationPeers) // the observer is one
	*p = *c.connect(p.name)
}

func (c *comparison) expectEnd(p *twin) {
	for i, conn := range p.conns {
		_ = conn.SetReadDeadline(time.Now().Add(testbed.Patience))
		if rest, err := io.ReadAll(conn); err != nil || len(rest) > 0 {
			c.t.Fatalf("server %d ended %s with %q, %v", i, p.name, rest, err)
		}
	}
}
