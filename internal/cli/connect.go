package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/certs"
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
	cmd.Flags().StringVar(&r.address, "server", cmp.Or(os.Getenv("BEANPOLE_SERVER"), "127.0.0.1:11300"),
		"the server's `ADDR`: HOST:PORT, HOST, tls:HOST:PORT or unix:PATH; also from BEANPOLE_SERVER")
	cmd.Flags().StringVar(&r.tls.CA, "tls-ca", os.Getenv("BEANPOLE_TLS_CA"), "trust the authorities in `FILE`, not the system's; also from BEANPOLE_TLS_CA")
	cmd.Flags().StringVar(&r.tls.Cert, "tls-cert", os.Getenv("BEANPOLE_TLS_CERT"), "present the certificate in `FILE`; also from BEANPOLE_TLS_CERT")
	cmd.Flags().StringVar(&r.tls.Key, "tls-key", os.Getenv("BEANPOLE_TLS_KEY"), "read its private key from `FILE`; also from BEANPOLE_TLS_KEY")
	return r
}

// dial is the only way in which a subcommand connects.
func (r *remote) dial(ctx context.Context) (net.Conn, error) {
	network := "tcp"
	address, secure := strings.CutPrefix(r.address, "tls:")
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", path
	} else if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "11300")
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := dialer.DialContext
	switch {
	case (r.tls.Cert == "") != (r.tls.Key == ""):
		return nil, usageError{errors.New("--tls-cert and --tls-key go together")}
	case secure:
		store, err := certs.Open(r.tls)
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{NetDialer: dialer, Config: store.Client()}).DialContext
	case r.tls != certs.Files{} && network == "tcp":
		return nil, usageError{fmt.Errorf("certificates are given, but %q is a plain address: write tls:%s", r.address, address)}
	}
	conn, err := dial(ctx, network, address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return conn, nil
}
