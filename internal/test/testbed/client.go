package testbed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A Client speaks the protocol word for word. Any error fails the test, so it
// belongs on the test's goroutine.
type Client struct {
	net.Conn
	t      testing.TB
	reader *bufio.Reader
}

// Dial connects to HOST:PORT or unix:PATH until the test ends.
func Dial(t testing.TB, address string) *Client {
	t.Helper()
	network := "tcp"
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", path
	}
	conn, err := net.DialTimeout(network, address, Patience)
	if err != nil {
		t.Fatal(err)
	}
	return NewClient(t, conn)
}

// NewClient speaks over a connection, which it closes when the test ends.
func NewClient(t testing.TB, conn net.Conn) *Client {
	t.Cleanup(func() { _ = conn.Close() })
	return &Client{Conn: conn, t: t, reader: bufio.NewReader(conn)}
}

func (c *Client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Read returns bytes that no reply has taken.
func (c *Client) Read(p []byte) (int, error) { return c.reader.Read(p) }

// Send writes the text as it is.
func (c *Client) Send(text string) {
	c.t.Helper()
	c.check(c.SetWriteDeadline(time.Now().Add(Patience)))
	_, err := io.WriteString(c.Conn, text)
	c.check(err)
}

// Reply reads a reply's line and any body, without their endings.
func (c *Client) Reply() (line, body string) {
	c.t.Helper()
	c.check(c.SetReadDeadline(time.Now().Add(Patience)))
	line, err := c.reader.ReadString('\n')
	c.check(err)
	line = strings.TrimSuffix(line, "\r\n")
	words := strings.Split(line, " ")
	if words[0] != "OK" && words[0] != "RESERVED" && words[0] != "FOUND" {
		return line, ""
	}
	size, err := strconv.Atoi(words[len(words)-1])
	c.check(err)
	data := make([]byte, size+2)
	_, err = io.ReadFull(c.reader, data)
	c.check(err)
	return line, string(data[:size])
}

// Do sends a command, and returns its reply.
func (c *Client) Do(command string) (line, body string) {
	c.t.Helper()
	c.Send(command + "\r\n")
	return c.Reply()
}

// Answers sends a command, and reports whether a line comes back rather than the
// connection's end.
func (c *Client) Answers(command string) bool {
	c.t.Helper()
	c.check(c.SetDeadline(time.Now().Add(Patience)))
	_, _ = io.WriteString(c.Conn, command+"\r\n") // the read fails too
	_, err := c.reader.ReadString('\n')
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("%.80q got neither a reply nor a close", command)
	}
	return err == nil
}

// Expect sends a command, requires the line of its reply, and returns any body.
func (c *Client) Expect(command, want string) (body string) {
	c.t.Helper()
	line, body := c.Do(command)
	if line != want {
		c.t.Fatalf("%.80q got %q, want %q", command, line, want)
	}
	return body
}

// PutCommand returns a put without its last ending, as Do takes it.
func PutCommand(priority, delay, ttr int, body string) string {
	return fmt.Sprintf("put %d %d %d %d\r\n%s", priority, delay, ttr, len(body), body)
}

// Put adds a job, and returns its id.
func (c *Client) Put(priority, delay, ttr int, body string) string {
	c.t.Helper()
	line, _ := c.Do(PutCommand(priority, delay, ttr, body))
	id, ok := strings.CutPrefix(line, "INSERTED ")
	if !ok {
		c.t.Fatalf("put got %q", line)
	}
	return id
}

// Stats runs stats, stats-job or stats-tube, and returns the values as written.
func (c *Client) Stats(command string) map[string]string {
	c.t.Helper()
	line, body := c.Do(command)
	if !strings.HasPrefix(line, "OK ") {
		c.t.Fatalf("%q got %q", command, line)
	}
	stats := map[string]string{}
	for entry := range strings.SplitSeq(body, "\n") {
		if key, value, ok := strings.Cut(entry, ": "); ok {
			stats[key] = value
		}
	}
	return stats
}

// PutAfter is Put for a server that was killed, whose ids may have jumped. It requires an id
// above the last one that was given out, and returns it.
func (c *Client) PutAfter(last, priority, delay, ttr int, body string) int {
	c.t.Helper()
	id, err := strconv.Atoi(c.Put(priority, delay, ttr, body))
	if c.check(err); id <= last {
		c.t.Fatalf("a new job got the id %d, after %d", id, last)
	}
	return id
}
