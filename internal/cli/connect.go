package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/config/options"
	"beanpole/internal/sys/certs"
)

const dialTimeout = 10 * time.Second

var errUnreachable = errors.New("cannot reach the server")

// A remote is the server that a subcommand talks to.
type remote struct {
	address string
	tls     certs.Files
}

// serverFlag gives a command --server.
func serverFlag(cmd *cobra.Command) *remote {
	r := new(remote)
	cmd.Flags().StringVar(&r.address, "server", cmp.Or(options.Variable("BEANPOLE_SERVER"), "127.0.0.1:11300"),
		"the server's `ADDR`: HOST:PORT, HOST, tls:HOST:PORT or unix:PATH; also from BEANPOLE_SERVER")
	cmd.Flags().StringVar(&r.tls.CA, "tls-ca", options.Variable("BEANPOLE_TLS_CA"), "trust the authorities in `FILE`, not the system's; also from BEANPOLE_TLS_CA")
	cmd.Flags().StringVar(&r.tls.Cert, "tls-cert", options.Variable("BEANPOLE_TLS_CERT"), "present the certificate in `FILE`; also from BEANPOLE_TLS_CERT")
	cmd.Flags().StringVar(&r.tls.Key, "tls-key", options.Variable("BEANPOLE_TLS_KEY"), "read its private key from `FILE`; also from BEANPOLE_TLS_KEY")
	return r
}

// dial is the only way in which a subcommand connects. It reads the certificates
// each time, so that a worker outlives their renewal.
func (r *remote) dial(ctx context.Context) (net.Conn, error) {
	way, err := r.route()
	if err != nil {
		return nil, err
	}
	conn, err := way.dial(ctx, way.network, way.address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return &queueConn{Conn: conn, address: r.address}, nil
}

type route struct {
	network, address string
	dial             func(ctx context.Context, network, address string) (net.Conn, error)
}

// route works out how to connect. Its errors are in the settings, so retrying is
// of no use.
func (r *remote) route() (way route, err error) {
	address, secure := strings.CutPrefix(r.address, "tls:")
	if way.network, way.address, err = parseAddress(address); err != nil {
		return way, usageError{fmt.Errorf("the server's address %q: %w", r.address, err)}
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	way.dial = dialer.DialContext
	switch {
	case (r.tls.Cert == "") != (r.tls.Key == ""):
		return way, usageError{errors.New("--tls-cert and --tls-key go together")}
	case secure:
		store, err := certs.Open(r.tls)
		if err != nil {
			return way, err
		}
		way.dial = (&tls.Dialer{NetDialer: dialer, Config: store.Client()}).DialContext
	case r.tls != certs.Files{} && r.tls != options.ServersCertificate() && way.network == "tcp":
		return way, usageError{fmt.Errorf("certificates are given, but %q is a plain address: write tls:%s", r.address, way.address)}
	}
	return way, nil
}

func parseAddress(text string) (network, address string, err error) {
	path, unix := strings.CutPrefix(text, "unix:")
	switch {
	case path == "" || !unix && strings.Contains(text, "/"):
		return "", "", errors.New("want HOST:PORT, HOST, tls:HOST:PORT or unix:PATH")
	case unix:
		return "unix", path, nil
	case strings.Contains(text, ","):
		return "", "", errors.New("want one server: only supervise takes a list, and any node of a cluster will do")
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "11300"
	}
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":[]\"' \t\r\n") {
		return "", "", fmt.Errorf("%q is neither a host's name nor an IP address", host)
	}
	if _, err := between(1, math.MaxUint16)(port); err != nil {
		return "", "", fmt.Errorf("its port: %w", err)
	}
	return "tcp", net.JoinHostPort(host, port), nil
}
