package limits_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const payload = "\r\ndelete 1\r\nput 0 0 60 1\r\nx\r\n"

func TestHTTPRunsNothing(t *testing.T) {
	t.Parallel()
	starts := []string{
		"GET / HTTP/1.1\r\nHost: localhost\r\n",
		"POST /a HTTP/1.0\r\n",
		"PUT /a HTTP/1.1\n",
		"put /a HTTP/1.1",
		"delete /a HTTP/1.1",
		"stats /a HTTP/1.1",
		"put /" + strings.Repeat("a", 1000) + " HTTP/1.1\r\nHost: localhost",
		"POST /" + strings.Repeat("a", 100_000) + " HTTP/1.1",
		strings.Repeat("M", 1000) + " / HTTP/1.1\r\nHost: localhost",
		"GET /", // a fetcher that lets a URL hold line breaks
		"GET http://localhost/ HTTP/1.1",
		"OPTIONS * HTTP/1.1",
		"CONNECT localhost:1 HTTP/1.1",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n",
		"\r\nGET / HTTP/1.1",
	}
	overBoth(t, func(t *testing.T, dial transport) {
		s := start(t)
		keeper := s.Dial()
		keeper.Put(0, 0, 60, "kept")
		for _, text := range starts {
			c := dial(s)
			_, _ = fmt.Fprint(c, text+payload) // the server may close before the end
			rest(t, c)
			if stats := keeper.Stats("stats"); stats["cmd-delete"] != "0" || stats["cmd-put"] != "1" {
				t.Fatalf("the commands after %.40q were run", text)
			}
		}
		s.wantRefusals("foreign_protocol", len(starts), "speaks HTTP")
	})
}

func TestRealHTTPAndTLSClientsAreTurnedAway(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := s.Dial()
	c.Put(0, 0, 60, "kept")
	client := http.Client{Timeout: testbed.Patience, Transport: &http.Transport{}}
	if response, err := client.Post("http://"+s.Addr, "text/plain", strings.NewReader(payload)); err == nil {
		_ = response.Body.Close()
		t.Errorf("the request got %s", response.Status)
	}
	config := s.trust.Clone()
	config.NextProtos = []string{payload}
	confused := tls.Client(s.Dial().Conn, config)
	_ = confused.SetDeadline(time.Now().Add(testbed.Patience))
	if confused.Handshake() == nil {
		t.Error("the plain port shook hands")
	}
	c.Expect("peek 1", "FOUND 1 4")
	c.Expect("peek 2", "NOT_FOUND")
	s.wantRefusals("foreign_protocol", 2, "speaks HTTP")
}

func TestWhatOnlyLooksLikeHTTPIsServed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Dial().Expect(testbed.PutCommand(0, 0, 60, "GET / HTTP/1.1\r\nHost: localhost\r\n"), "INSERTED 1")
	s.Dial().Expect("use /a", "USING /a")
	s.Dial().Expect("use HTTP/1.1", "USING HTTP/1.1")
	c := s.Dial()
	c.Expect("hello", "UNKNOWN_COMMAND")
	c.Expect("delete 1", "DELETED")
}
