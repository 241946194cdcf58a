// Package listen opens the sockets that a server accepts connections on.
package listen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/activation"
)

// Inherited returns the sockets that systemd has passed in.
func Inherited() ([]net.Listener, error) {
	inherited, err := activation.Listeners()
	if slices.Contains(inherited, nil) {
		return nil, errors.New("systemd passed in a socket that is not a listening stream socket")
	}
	return inherited, err
}

// Open listens at an IP address, a host name, or unix:PATH, which needs no port.
func Open(ctx context.Context, address string, port int) (net.Listener, error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		return unixSocket(ctx, path)
	}
	if _, _, err := net.SplitHostPort(address); err == nil {
		return nil, fmt.Errorf("the address %q has a port: give the host to -l, and the port to -p", address)
	}
	return TCP(ctx, net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(port)))
}

// TCP listens on HOST:PORT.
func TCP(ctx context.Context, address string) (net.Listener, error) {
	network := "tcp"
	if ip, err := netip.ParseAddrPort(address); err == nil && ip.Addr().Is4() {
		network = "tcp4" // or 0.0.0.0 would open IPv6 too
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false) // it slows every accept, and no client uses it
	return config.Listen(ctx, network, address)
}

// unixSocket replaces a socket file that nobody listens on, and no other file.
func unixSocket(ctx context.Context, path string) (net.Listener, error) {
	if path == "" {
		return nil, errors.New("unix: needs a path after it")
	}
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists, and is not a socket", path)
		}
		if c, err := new(net.Dialer).DialContext(ctx, "unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("%s is in use by another server", path), c.Close())
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return new(net.ListenConfig).Listen(ctx, "unix", path)
}

// Address returns a listener's address as a user would give it.
func Address(l net.Listener) string {
	if l.Addr().Network() == "unix" {
		return "unix:" + l.Addr().String()
	}
	return l.Addr().String()
}
