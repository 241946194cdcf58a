package compat_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var differentialSeeds = flag.Uint64("seeds", 12, "how many random conversations to compare with beanstalkd")

const (
	conversationMoves = 600
	conversationPeers = 5
	largestBody       = 100
)

// TestDifferential holds the same random conversation with beanpole and with
// beanstalkd. No timer fires during one, so a seed always gives the same.
func TestDifferential(t *testing.T) {
	for seed := range *differentialSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			c := newComparison(t, seed)
			for ; c.move < conversationMoves; c.move++ {
				c.makeMove()
				c.collectWoken()
			}
			c.endBodiesWrongly()
			c.audit()
		})
	}
}

// A comparison is one conversation, held with both servers.
type comparison struct {
	t          *testing.T
	rand       *rand.Rand
	servers    [2]*testbed.Server // beanpole, beanstalkd
	peers      []*twin
	observer   *twin // never waits, so it can ask about those who do
	move       int
	lastID     int
	excess     map[string]int // how far beanstalkd's counters may be ahead
	transcript []string
}

// A twin is one client, with a connection to each server.
type twin struct {
	name     string
	conns    [2]*testbed.Client
	held     []string // ids of its reserved jobs
	awaited  []string // tubes of the reserve that it is blocked in
	pipeline []string // that reserve, and the commands sent behind it
	watches  watchHistory
}

func newComparison(t *testing.T, seed uint64) *comparison {
	limit := "-z" + strconv.Itoa(largestBody)
	c := &comparison{t: t, rand: rand.New(rand.NewPCG(seed, 0)), excess: map[string]int{}}
	c.servers[1] = testbed.Beanstalkd(t, limit)
	c.servers[0] = testbed.Start(t, limit, "--in-memory")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the conversation ended:\n%s", strings.Join(c.transcript[max(0, len(c.transcript)-60):], "\n"))
		}
	})

	c.excess["total-connections"] = 1 // see testbed.Beanstalkd
	c.observer = c.connect("observer")
	c.awaitCount("current-connections", 1)
	for i := range conversationPeers {
		c.peers = append(c.peers, c.connect(string(rune('a'+i))))
	}
	return c
}

func (c *comparison) connect(name string) *twin {
	p := &twin{name: name, conns: [2]*testbed.Client{c.servers[0].Dial(), c.servers[1].Dial()}}
	c.ask(p, "list-tube-used") // an answer shows that it has been accepted
	return p
}

func (c *comparison) note(p *twin, format string, args ...any) {
	c.transcript = append(c.transcript, p.name+fmt.Sprintf(format, args...))
}

// send writes the commands in one piece.
func (c *comparison) send(p *twin, commands ...string) {
	c.note(p, "> %q", commands)
	for _, conn := range p.conns {
		conn.Send(strings.Join(commands, "\r\n") + "\r\n")
	}
}

// receive requires the same reply from both servers, and returns it masked.
func (c *comparison) receive(p *twin, command string) []string {
	ours, theirs := maskReply(p.conns[0].Reply()), maskReply(p.conns[1].Reply())
	if command == "stats" {
		theirs = discount(theirs, c.excess)
	}
	if !slices.Equal(ours, theirs) {
		c.t.Fatalf("%s sent %q\n%s", p.name, command, contrast(ours, theirs))
	}
	c.note(p, "< %s", ours[0])

	switch word, rest, _ := strings.Cut(ours[0], " "); word {
	case "INSERTED":
		c.lastID++
	case "RESERVED":
		p.held = append(p.held, strings.Fields(rest)[0])
	case "PAUSED":
		c.keepPausedTube(command)
	case "DELETED", "RELEASED", "BURIED":
		id := strings.TrimLeft(strings.Fields(command)[1], "+0")
		p.held = slices.DeleteFunc(p.held, func(held string) bool { return held == id })
	}
	return ours
}

func (c *comparison) ask(p *twin, command string) []string {
	c.send(p, command)
	return c.receive(p, command)
}

func (c *comparison) listed(p *twin, command string) (tubes []string) {
	for _, line := range c.ask(p, command) {
		if name, ok := strings.CutPrefix(line, "- "); ok {
			tubes = append(tubes, name)
		}
	}
	return tubes
}

// counters reads one server's stats, without comparing them.
func (c *comparison) counters(server int) map[string]int {
	counters := map[string]int{}
	for key, value := range c.observer.conns[server].Stats("stats") {
		if n, err := strconv.Atoi(value); err == nil {
			counters[key] = n
		}
	}
	c.excess["cmd-stats"] += [2]int{-1, +1}[server]
	return counters
}

// awaitCount waits for both servers to act on something that has no reply.
func (c *comparison) awaitCount(key string, want int) {
	for server := range c.servers {
		testbed.Eventually(c.t, fmt.Sprintf("%s to be %d", key, want), func() bool {
			return c.counters(server)[key] == want+server*c.excess[key]
		})
	}
}

// excuseCounts accepts what beanstalkd's cmd- counters made of a malformed line.
func (c *comparison) excuseCounts() {
	ours, theirs := c.counters(0), c.counters(1)
	for key := range theirs {
		if strings.HasPrefix(key, "cmd-") {
			c.excess[key] = theirs[key] - ours[key]
		}
	}
}

// audit compares everything that the servers still hold.
func (c *comparison) audit() {
	c.ask(c.observer, "stats")
	for _, name := range c.listed(c.observer, "list-tubes") {
		c.ask(c.observer, "stats-tube "+name)
	}
	for id := 1; id <= c.lastID; id++ {
		c.ask(c.observer, fmt.Sprint("stats-job ", id))
		c.ask(c.observer, fmt.Sprint("peek ", id))
	}
}
