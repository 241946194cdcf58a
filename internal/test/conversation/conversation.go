// Package conversation runs protocol tests that are written as scripts of what
// clients send and what the server answers. The README in its folder
// scripts has the format.
package conversation

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// A conversation is one run of a script.
type conversation struct {
	t       *testing.T
	with    Target
	service service
	clients map[string]*testbed.Client
}

// Run plays the script against a fresh server.
func (s *Script) Run(t *testing.T, with Target) {
	t.Helper()
	c := conversation{t, with, with.start(t, s), map[string]*testbed.Client{}}
	var current step
	defer func() {
		if t.Failed() {
			t.Logf("at %s:%d", s.Name+".txt", current.line)
		}
	}()
	for _, current = range s.steps {
		if current.client == "" {
			c.control(current)
		} else {
			c.speak(current)
		}
	}
	// A reply that the script does not mention is a fault too.
	for name, client := range c.clients {
		if rest := c.hangUp(client); rest != "" {
			t.Errorf("%s has unread replies at the end: %.200q", name, rest)
		}
	}
}

func (c *conversation) control(s step) {
	server, ok := c.service.(controlled)
	if !ok {
		c.t.Fatalf("%T cannot %s", c.service, s.action)
	}
	switch s.action {
	case "clock":
		d, err := time.ParseDuration(s.text)
		c.check(err)
		server.Advance(d)
	case "drain":
		server.Drain(s.text == "on")
	default:
		c.t.Fatalf("unknown step %q", s.action)
	}
}

func (c *conversation) speak(s step) {
	client := c.clients[s.client]
	if client == nil {
		client = testbed.Dial(c.t, c.service.Address())
		c.clients[s.client] = client
	}
	c.check(client.SetDeadline(time.Now().Add(testbed.Patience)))
	switch s.action {
	case ">":
		c.send(client, s.text)
	case "<":
		c.expect(client, s.text)
	case "|":
		if got := c.document(client); !documentPattern(s.text).MatchString(got) {
			c.t.Fatalf("got\n%swant\n---\n%s", got, s.text)
		}
	case "=":
		c.check(c.query(client, s.text))
	case "~":
		testbed.Eventually(c.t, s.text, func() bool { return c.query(client, s.text) == nil })
	case "half-closes":
		c.check(client.Conn.(*net.TCPConn).CloseWrite())
	case "closes":
		if !c.with.promptHangUps {
			c.hangUp(client)
		}
		c.check(client.Close())
		delete(c.clients, s.client)
	case "is dropped":
		if rest := c.readToEnd(client); rest != "" {
			c.t.Fatalf("got %.200q, want the end of the connection", rest)
		}
		delete(c.clients, s.client)
	}
}

// send ignores a failed write, since a server may rightly close before it has
// read everything. If the failure matters, the replies will show it.
func (c *conversation) send(client *testbed.Client, text string) {
	// Where a long body is cut makes no difference, except near its ends.
	const edge = 512
	for at := 0; at < len(text); {
		n := 1
		if !c.with.bytewise {
			n = len(text)
		} else if at == edge {
			n = max(1, len(text)-2*edge)
		}
		c.check(client.SetWriteDeadline(time.Now().Add(testbed.Patience))) // byte by byte, the whole may take longer
		if _, err := io.WriteString(client, text[at:at+n]); err != nil {
			return
		}
		if at += n; c.with.bytewise {
			c.service.(controlled).Settle()
		}
	}
}

// expect fails at the first wrong byte, rather than wait for a longer reply.
func (c *conversation) expect(client *testbed.Client, want string) {
	got := make([]byte, len(want))
	for have := 0; have < len(want); {
		c.check(client.SetReadDeadline(time.Now().Add(testbed.Patience))) // a pipeline is many replies
		n, err := client.Read(got[have:])
		if have += n; err != nil || string(got[:have]) != want[:have] {
			c.t.Fatalf("got %.200q, want %.200q (error: %v)", got[:have], want, err)
		}
	}
}

// document reads an OK reply, and checks that it has the size that it announces.
func (c *conversation) document(client *testbed.Client) string {
	c.expect(client, "OK ")
	var size string
	_, err := fmt.Fscanln(client, &size)
	c.check(err)
	n, err := strconv.Atoi(size)
	c.check(err)
	body := make([]byte, n)
	_, err = io.ReadFull(client, body)
	c.check(err)
	c.expect(client, "\r\n")
	return string(body)
}

// query runs "COMMAND | KEY: VALUE, ..." and returns the first entry missing.
func (c *conversation) query(client *testbed.Client, text string) error {
	command, entries, _ := strings.Cut(text, " | ")
	c.send(client, command+"\r\n")
	got := c.document(client)
	for entry := range strings.SplitSeq(entries, ", ") {
		if !strings.Contains(got, "\n"+entry+"\n") {
			return fmt.Errorf("%s lacks %q:\n%s", command, entry, got)
		}
	}
	return nil
}

// hangUp returns what the server sends before it closes its side too.
func (c *conversation) hangUp(client *testbed.Client) string {
	c.check(client.Conn.(*net.TCPConn).CloseWrite())
	return c.readToEnd(client)
}

// readToEnd treats a reset as the end of the input, since a server that closes
// with unread input causes one.
func (c *conversation) readToEnd(client *testbed.Client) string {
	c.check(client.SetDeadline(time.Now().Add(testbed.Patience)))
	rest, err := io.ReadAll(client)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("the connection stays open, after %.200q", rest)
	}
	return string(rest)
}

func (c *conversation) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
