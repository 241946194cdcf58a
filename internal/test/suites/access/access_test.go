// Package access_test tries the built binary's TLS, access rules and file modes.
package access_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const denied = "INTERNAL_ERROR"

// A server listens in the clear, and for TLS with client certificates.
type server struct {
	*testbed.Server
	t         *testing.T
	secure    string // an address
	config    string // a path
	authority *testbed.Authority
}

func start(t *testing.T, config string, flags ...string) *server {
	t.Helper()
	s := &server{t: t, secure: freeAddress(t), config: testbed.File(t, "b.toml", config), authority: testbed.NewAuthority(t)}
	flags = append(flags, s.authority.Issue("server").Flags(s.secure)...)
	s.Server = testbed.Start(t, append(flags, "--tls-client-ca", s.authority.Cert, "--config", s.config)...)
	return s
}

func freeAddress(t *testing.T) string {
	t.Helper()
	return "127.0.0.1:" + testbed.FreePort(t)
}

// as connects with a certificate for the names.
func (s *server) as(commonName string, dnsNames ...string) *testbed.Client {
	s.t.Helper()
	return testbed.DialTLS(s.t, s.secure, s.authority.Trust(s.authority.Issue(commonName, dnsNames...)))
}

// rule returns a section of the config file.
func rule(who, match string, rights ...string) string {
	return fmt.Sprintf("[[access]]\n%s\nmatch = %q\nallow = [\"%s\"]\n", who, match, strings.Join(rights, `", "`))
}

func named(name string) string { return fmt.Sprintf("certificate = %q", name) }

var root = rule(named("root"), "*", "produce", "consume", "administer")

// reload sends SIGHUP, and waits for one more log line with the text.
func reload(t *testing.T, p *testbed.Process, text string) {
	t.Helper()
	before := strings.Count(p.Log(), text)
	p.Signal(syscall.SIGHUP)
	testbed.Eventually(t, "the log to say "+text, func() bool { return strings.Count(p.Log(), text) > before })
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func replace(t *testing.T, path, source string) {
	t.Helper()
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, string(text))
}

// served reports whether a new TLS connection gets a command answered.
func served(t *testing.T, address string, config *tls.Config) bool {
	t.Helper()
	c := testbed.DialTLS(t, address, config)
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(testbed.Patience))
	_, _ = io.WriteString(c, "list-tube-used\r\nquit\r\n")
	reply, _ := io.ReadAll(c)
	return string(reply) == "USING default\r\n"
}
