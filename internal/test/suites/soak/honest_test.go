//go:build linux

package soak_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"beanpole/internal/test/testbed"
)

const tube = "soak"

// A client returns its errors, since it is not on the test's goroutine.
type client struct {
	net.Conn
	socket *net.TCPConn // under any TLS
	reader *bufio.Reader
}

func (s *soak) dial(secure bool) (*client, error) {
	address := s.plain
	if secure {
		address = s.secure
	}
	conn, err := net.DialTimeout("tcp", address, testbed.Patience)
	if err != nil {
		return nil, err
	}
	c := &client{Conn: conn, socket: conn.(*net.TCPConn)}
	if secure {
		c.Conn = tls.Client(conn, s.authority.Trust())
	}
	c.reader = bufio.NewReader(c.Conn)
	return c, nil
}

// do sends a command, and returns the first line of its reply.
func (c *client) do(format string, args ...any) (string, error) {
	_ = c.SetDeadline(time.Now().Add(testbed.Patience))
	if _, err := fmt.Fprintf(c, format+"\r\n", args...); err != nil {
		return "", err
	}
	line, err := c.reader.ReadString('\n')
	return strings.TrimSpace(line), err
}

// honest gives a client a connection for the whole run. Any error fails the test.
func (s *soak) honest(secure bool, round func(*client, *rand.Rand) error) func(context.Context, *rand.Rand) {
	c, err := s.dial(secure)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, command := range []string{"use " + tube, "watch " + tube, "ignore default"} {
		if _, err := c.do("%s", command); err != nil {
			s.t.Fatal(err)
		}
	}
	s.regulars = append(s.regulars, c)
	return func(ctx context.Context, random *rand.Rand) {
		if err := round(c, random); err != nil {
			s.t.Errorf("an honest client failed after %v: %v", time.Since(s.began), err)
			_ = c.Close()
			<-ctx.Done()
		}
	}
}

func (s *soak) produce(c *client, random *rand.Rand) error {
	largest := 2000
	switch n := random.IntN(100); {
	case n < 4:
		largest = maxJobSize
	case n < 30:
		largest = 64 << 10
	}
	sent := label{random.Uint64(), labelSize + random.IntN(largest-labelSize)}
	line, err := c.do("put %d %d 5 %d\r\n%s", random.IntN(4), random.IntN(20)/19, sent.size, sent.body())
	var id uint64
	if line == "OUT_OF_MEMORY" {
		s.ledger.refusal()
	} else if _, scanErr := fmt.Sscanf(line, "INSERTED %d", &id); scanErr != nil {
		return fmt.Errorf("put got %q (%w)", line, err)
	} else {
		s.ledger.inserted(id, sent)
	}
	return nil
}

func (s *soak) work(c *client, random *rand.Rand) error {
	// Workers dawdle for half of each period, so that the queue fills up.
	if now := time.Since(s.began); now < *length && now%s.period() < s.period()/2 {
		time.Sleep(200 * time.Millisecond)
	}
	line, err := c.do("reserve-with-timeout 1")
	if line == "TIMED_OUT" {
		return nil
	}
	var id uint64
	var size int
	if _, scanErr := fmt.Sscanf(line, "RESERVED %d %d", &id, &size); scanErr != nil {
		return fmt.Errorf("reserve got %q (%w)", line, err)
	}
	body := make([]byte, size+2)
	if _, err := io.ReadFull(c.reader, body); err != nil {
		return err
	}
	got, intact := labelOf(body[:size])
	if !intact {
		return fmt.Errorf("job %d has a changed body", id)
	}
	command := "delete %d"
	if random.IntN(20) == 0 {
		command = "release %d 0 0"
	}
	switch line, err := c.do(command, id); line {
	case "DELETED":
		s.ledger.deleted(id, got)
	case "RELEASED", "NOT_FOUND": // the latter if its time ran out
	default:
		return fmt.Errorf("%q got %q (%w)", command, line, err)
	}
	return nil
}
