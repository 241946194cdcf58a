package server

import (
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"beanpole/internal/server/transport"
	"beanpole/internal/test/testbed"
)

const (
	textHeader   = "PROXY TCP4 10.1.2.3 10.0.0.1 4567 11300\r\n"
	binarySign   = "\r\n\r\n\x00\r\nQUIT\n"
	binaryHeader = binarySign + "\x21\x11\x00\x0c" + "\x0a\x01\x02\x03" + "\x0a\x00\x00\x01" + "\x11\xd7\x2c\x24"
	realClient   = "10.1.2.3:4567"
)

// behindProxy starts a server that takes a network for that of its proxies.
func behindProxy(t *testing.T, network string, change func(*Config)) (address string, lines logLines) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	config := Config{
		MaxJobSize: 100, HandshakeTimeout: time.Hour,
		Listeners: []net.Listener{l}, PrivateOnly: true, Proxies: []netip.Prefix{netip.MustParsePrefix(network)},
	}
	change(&config)
	_, lines = serveWithWarnings(t, config)
	return l.Addr().String(), lines
}

func expectListed(t *testing.T, c *testbed.Client, address string) {
	t.Helper()
	if line, body := c.Reply(); !strings.Contains(body, address) {
		t.Errorf("%s is not in %s %s", address, line, body)
	}
}

func expectClosed(t *testing.T, c *testbed.Client, lines logLines, warning string) (replies string) {
	t.Helper()
	data, _ := io.ReadAll(c) // it may end with a reset
	select {
	case line := <-lines:
		if !strings.Contains(line, warning) {
			t.Errorf("the log has %s, want %q", line, warning)
		}
	default:
		t.Errorf("the log lacks %q", warning)
	}
	return string(data)
}

func TestAProxyNamesItsClient(t *testing.T) {
	for _, portable := range []bool{false, true} {
		for header, want := range map[string]string{
			textHeader: realClient, binaryHeader: realClient,
			"PROXY TCP6 fd00::1 fd00::2 4567 11300\r\n":                      "[fd00::1]:4567",
			"PROXY TCP6 ::ffff:10.1.2.3 fd00::2 4567 11300\r\n":              realClient,
			binaryHeader[:15] + "\x10" + binaryHeader[16:] + "\x04\x00\x01x": realClient, // with an extension
			"PROXY UNKNOWN\r\n":                     "127.0.0.1:",
			binarySign + "\x20\x00\x00\x00":         "127.0.0.1:",
			binarySign + "\x20" + binaryHeader[13:]: "127.0.0.1:", // LOCAL, whose addresses do not count
		} {
			address, _ := behindProxy(t, "127.0.0.1/32", func(c *Config) { c.Portable = portable })
			whole := testbed.Dial(t, address)
			whole.Send(header + "list-connections\r\n")
			expectListed(t, whole, want)
		}
	}
}

func TestAHeaderInPiecesHoldsNobodyUp(t *testing.T) {
	for _, header := range []string{textHeader, binaryHeader} {
		address, _ := behindProxy(t, "127.0.0.1/32", func(*Config) {})
		slow, other := testbed.Dial(t, address), testbed.Dial(t, address)
		other.Send("PROXY UNKNOWN\r\n")
		for i := range len(header) {
			slow.Send(header[i : i+1])
			other.Expect("use a", "USING a")
		}
		slow.Send("list-connections\r\n")
		expectListed(t, slow, realClient)
	}
}

func TestAProxysConnectionIsClosedWithoutAValidHeader(t *testing.T) {
	for input, warning := range map[string]string{
		"stats\r\n":                         "sent no PROXY header",
		"\r\nlist-tubes-watched\r\n":        "sent no PROXY header",
		"PROXY TCP4 10.1.2.3\r\nstats\r\n":  "is not valid",
		"PROXY " + strings.Repeat("x", 200): "is not valid",
		binarySign + "\x21\x11\xff\xff":     "over the limit",
		strings.Replace(textHeader, "10.1.2.3", "203.0.113.5", 1) + "stats\r\n": "from a public address",
	} {
		address, lines := behindProxy(t, "127.0.0.1/32", func(*Config) {})
		check := testbed.Dial(t, address) // which leaves no line in the log
		if err := check.Close(); err != nil {
			t.Fatal(err)
		}
		c := testbed.Dial(t, address)
		c.Send(input)
		if replies := expectClosed(t, c, lines, warning); replies != "" {
			t.Errorf("%q got %q", input, replies)
		}
	}
}

func TestAHeaderHasALimitedTime(t *testing.T) {
	for _, input := range []string{"", textHeader[:9], binaryHeader[:20]} {
		address, lines := behindProxy(t, "127.0.0.1/32", func(c *Config) { c.HandshakeTimeout = 20 * time.Millisecond })
		c := testbed.Dial(t, address)
		c.Send(input)
		expectClosed(t, c, lines, "PROXY header")
	}
}

func TestAHeaderFromAnotherAddressRunsNothing(t *testing.T) {
	for _, header := range []string{textHeader, binaryHeader} {
		address, lines := behindProxy(t, "127.0.0.2/32", func(*Config) {})
		c := testbed.Dial(t, address)
		c.Send(header + "put 0 0 1 1\r\nx\r\n")
		if replies := expectClosed(t, c, lines, "another protocol"); strings.Contains(replies, "INSERTED") {
			t.Errorf("got %q", replies)
		}
		testbed.Dial(t, address).Expect("peek-ready", "NOT_FOUND")
	}
}

func TestTheHeaderComesBeforeTLS(t *testing.T) {
	authority := testbed.NewAuthority(t)
	address, _ := behindProxy(t, "127.0.0.1/32", func(c *Config) {
		c.Listeners[0] = transport.NewTLSListener(c.Listeners[0], &tls.Config{Certificates: []tls.Certificate{authority.Issue("server").Pair}})
	})
	plain := testbed.Dial(t, address)
	plain.Send(binaryHeader)
	c := testbed.NewClient(t, tls.Client(plain.Conn, authority.Trust()))
	c.Send("list-connections\r\n")
	expectListed(t, c, realClient)
}
