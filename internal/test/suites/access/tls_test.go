package access_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestTLSAloneOpensNoPlainPort(t *testing.T) {
	t.Parallel()
	authority, address := testbed.NewAuthority(t), freeAddress(t)
	p := testbed.Spawn(t, exec.Command(testbed.Binary(t), authority.Issue("server").Flags(address)...))
	p.AwaitLog("serving address=tls:" + address + " ")
	if !served(t, address, authority.Trust()) {
		t.Error("a client without a certificate was not served")
	}
	old := authority.Trust()
	old.MinVersion, old.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if served(t, address, old) {
		t.Error("TLS 1.1 was served")
	}
}

func TestBothListenersServeOneQueue(t *testing.T) {
	t.Parallel()
	s := start(t, "", "-z", "3000000")
	body := strings.Repeat("0123456789\r\n", 250_000)
	plain, secure := s.Dial(), s.as("anyone")
	secure.Put(0, 0, 60, body)
	if plain.Expect("reserve", "RESERVED 1 3000000") != body {
		t.Error("the body changed on its way in")
	}
	// A reply that is still leaving must outlast the quit behind it.
	secure.Send("peek 1\r\nquit\r\n")
	if _, got := secure.Reply(); got != body {
		t.Error("the body changed on its way out")
	}
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	if !served(t, s.secure, s.authority.Trust(s.authority.Issue("client"))) {
		t.Error("a client with a good certificate was not served")
	}
	if served(t, s.secure, s.authority.Trust()) {
		t.Error("a client without a certificate was served")
	}
	if served(t, s.secure, s.authority.Trust(testbed.NewAuthority(t).Issue("client"))) {
		t.Error("a client of another authority was served")
	}
	s.AwaitLog("a TLS handshake failed")
}

func TestAnUnverifiedCertificateNamesNobody(t *testing.T) {
	t.Parallel()
	authority, address := testbed.NewAuthority(t), freeAddress(t)
	testbed.Start(t, append(authority.Issue("server").Flags(address), "--config", testbed.File(t, "b.toml", root))...)
	testbed.DialTLS(t, address, authority.Trust(authority.Issue("root"))).Expect(put, denied)
}

func TestSIGHUPReloadsCertificates(t *testing.T) {
	t.Parallel()
	old, fresh, address := testbed.NewAuthority(t), testbed.NewAuthority(t), freeAddress(t)
	files, next := old.Issue("server"), fresh.Issue("server")
	s := testbed.Start(t, append(files.Flags(address), "--tls-client-ca", old.Cert)...)
	oldClient := old.Trust(old.Issue("client"))
	open := testbed.DialTLS(t, address, oldClient)
	open.Put(0, 0, 60, "x")

	replace(t, files.Cert, next.Cert) // but not yet its key
	reload(t, s.Process, "cannot reload the certificate")
	if !served(t, address, oldClient) {
		t.Error("a failed reload ended the old certificate")
	}

	replace(t, files.Key, next.Key)
	replace(t, old.Cert, fresh.Cert)
	reload(t, s.Process, "reloaded the certificate")
	if !served(t, address, fresh.Trust(fresh.Issue("client"))) {
		t.Error("the new certificates are not in force")
	}
	if served(t, address, fresh.Trust(old.Issue("client"))) {
		t.Error("a client of the old authority was served")
	}
	open.Expect("delete 1", "DELETED")
}

func TestAStalledHandshakeTimesOut(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	silent, halting := testbed.Dial(t, s.secure), testbed.Dial(t, s.secure)
	halting.Send("\x16\x03\x01\x02\x00\x01")
	idle := s.as("client")
	idle.Put(0, 0, 60, "x")
	for _, c := range []*testbed.Client{silent, halting} {
		_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
		if _, err := io.ReadAll(c); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the connection stayed open")
		}
	}
	s.AwaitLog("a TLS handshake failed")
	idle.Expect("delete 1", "DELETED") // the timeout is for handshakes only
}

func TestHTTPOverTLS(t *testing.T) {
	t.Parallel()
	site := freeAddress(t)
	s := start(t, "", "--http", site, "--http-tls")
	client := http.Client{Timeout: testbed.Patience, Transport: &http.Transport{TLSClientConfig: s.authority.Trust(), DisableKeepAlives: true}}
	for scheme, want := range map[string]int{"https": http.StatusOK, "http": http.StatusBadRequest} {
		response, err := client.Get(scheme + "://" + site + "/")
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s got %s", scheme, response.Status)
		}
	}
}

func TestFailedHTTPHandshakesDoNotFloodTheLog(t *testing.T) {
	t.Parallel()
	site, began := freeAddress(t), time.Now()
	s := start(t, "", "--http", site, "--http-tls")
	for range 20 {
		c := testbed.Dial(t, site)
		c.Send("no handshake\r\n")
		_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
		_, _ = io.ReadAll(c)
	}
	s.AwaitLog("TLS handshake error")
	if n, most := strings.Count(s.Log(), "TLS handshake error"), 1+int(time.Since(began)/(10*time.Second)); n > most {
		t.Errorf("logged %d lines, want at most %d", n, most)
	}
}

func TestTheCommandLineSpeaksTLS(t *testing.T) {
	t.Parallel()
	s := start(t, team)
	own := s.authority.Issue("team")
	server := []string{"--server", "tls:" + s.secure}
	trust, identity := []string{"--tls-ca", s.authority.Cert}, []string{"--tls-cert", own.Cert, "--tls-key", own.Key}
	for _, test := range []struct {
		args  []string
		works bool
		says  string
	}{
		{slices.Concat([]string{"put", "mine", "hello"}, server, trust, identity), true, "1\n"},
		{slices.Concat([]string{"tubes"}, server, trust, identity), true, "mine"},
		{slices.Concat([]string{"peek", "1"}, server, trust, identity), true, "hello"},
		{slices.Concat([]string{"put", "theirs", "x"}, server, trust, identity), false, "access rules"},
		{slices.Concat([]string{"tubes"}, server, identity), false, "unknown authority"},
		{slices.Concat([]string{"tubes"}, server, trust), false, ""},
		{slices.Concat([]string{"tubes"}, server, trust, identity[:2]), false, "go together"},
		{slices.Concat([]string{"tubes", "--server", s.Addr}, trust), false, "write tls:"},
	} {
		if code, output := testbed.Run(t, test.args...); (code == 0) != test.works || !strings.Contains(output, test.says) {
			t.Errorf("%q exited with %d and %q, want %q", test.args, code, output, test.says)
		}
	}
}

func TestBadTLSSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	authority := testbed.NewAuthority(t)
	own, notPEM := authority.Issue("server"), testbed.File(t, "text", "text")
	const address = "127.0.0.1:0"
	for says, flags := range map[string][]string{
		"needs both --tls-cert":   {"--tls-listen", address},
		"want HOST:PORT":          own.Flags("11301"),
		"need --tls-listen":       own.Flags(address)[2:],
		"--tls-client-ca needs":   {"--tls-client-ca", authority.Cert},
		"--http-tls needs --http": append(own.Flags(address), "--http-tls"),
		"does not match":          append(own.Flags(address), "--tls-key", authority.Key),
		"no certificate in PEM":   append(own.Flags(address), "--tls-client-ca", notPEM),
		"cannot load":             append(own.Flags(address), "--tls-cert", notPEM+".missing"),
	} {
		if code, output := testbed.Run(t, append(flags, "-l", "127.0.0.1", "-p", "0")...); code == 0 || !strings.Contains(output, says) {
			t.Errorf("%q exited with %d and %q, want %q", flags, code, output, says)
		}
	}
}
