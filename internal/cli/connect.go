package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const dialTimeout = 10 * time.Second

var errUnreachable = errors.New("cannot reach the server")

// A remote is the server that a subcommand talks to.
type remote struct {
	address string
}

// serverFlag gives a command --server.
func serverFlag(cmd *cobra.Command) *remote {
	r := new(remote)
	cmd.Flags().StringVar(&r.address, "server", cmp.Or(os.Getenv("BEANPOLE_SERVER"), "127.0.0.1:11300"),
		"the server's `ADDR`: HOST:PORT, HOST or unix:PATH; also from BEANPOLE_SERVER")
	return r
}

// dial is the only way in which a subcommand connects.
func (r *remote) dial(ctx context.Context) (net.Conn, error) {
	network, address := "tcp", r.address
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", path
	} else if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "11300")
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return conn, nil
}
