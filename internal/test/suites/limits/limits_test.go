// Package limits_test takes the built binary past each of its limits, in the
// clear and over TLS.
package limits_test

import (
	"crypto/tls"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const refused = "OUT_OF_MEMORY"

// A server listens in the clear, for TLS and for HTTP.
type server struct {
	*testbed.Server
	t            *testing.T
	secure, site string // addresses
	trust        *tls.Config
	started      time.Time
}

func start(t *testing.T, flags ...string) *server {
	t.Helper()
	authority := testbed.NewAuthority(t)
	s := &server{
		t: t, secure: "127.0.0.1:" + testbed.FreePort(t), site: "127.0.0.1:" + testbed.FreePort(t),
		trust: authority.Trust(), started: time.Now(),
	}
	// These tests fill the memory with bodies, so none may leave it. Those that want a log give -b.
	flags = append([]string{"--in-memory", "--body-cache", "0"}, flags...)
	flags = append(flags, authority.Issue("server").Flags(s.secure)...)
	s.Server = testbed.Start(t, append(flags, "--http", s.site)...)
	return s
}

// A transport connects a client to a server.
type transport func(*server) *testbed.Client

func plain(s *server) *testbed.Client  { return s.Dial() }
func secure(s *server) *testbed.Client { return testbed.DialTLS(s.t, s.secure, s.trust) }

func overBoth(t *testing.T, test func(*testing.T, transport)) {
	t.Helper()
	t.Run("plain", func(t *testing.T) { t.Parallel(); test(t, plain) })
	t.Run("TLS", func(t *testing.T) { t.Parallel(); test(t, secure) })
}

func (s *server) metric(series string) int {
	s.t.Helper()
	return int(testbed.Metrics(s.t, s.site)[series])
}

// wantRefusals requires the count of a cause, and that the log tells of it at
// least once, but not more than once in ten seconds.
func (s *server) wantRefusals(cause string, want int, message string) {
	s.t.Helper()
	if got := s.metric(testbed.Refusals(cause)); got != want {
		s.t.Errorf("counted %d refusals for %s, want %d", got, cause, want)
	}
	s.AwaitLog(message)
	if n, most := strings.Count(s.Log(), message), 1+int(time.Since(s.started)/(10*time.Second)); n > most {
		s.t.Errorf("logged %q %d times, want at most %d", message, n, most)
	}
}

// rest returns all that the server sends before it closes the connection.
func rest(t *testing.T, c *testbed.Client) string {
	t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
	text, err := io.ReadAll(c)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the connection stayed open after %.80q", text)
	}
	return string(text)
}

// pipeline sends commands in one write, and returns how many replies start with the word.
func pipeline(c *testbed.Client, commands []string, word string) (n int) {
	c.Send(strings.Join(commands, "\r\n") + "\r\n")
	for range commands {
		if line, _ := c.Reply(); strings.HasPrefix(line, word) {
			n++
		}
	}
	return n
}
