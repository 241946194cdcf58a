//go:build linux

package packaging

import (
	"errors"
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"
)

// This takes copies of HAProxy's own sockets, to see what the config did to them.
func TestHAProxyNoticesAVanishedHostWithinTwoMinutes(t *testing.T) {
	t.Parallel()
	b := startBalancer(t)
	client := b.clientOf(b.Nodes[0])
	process, err := unix.PidfdOpen(b.Pid(), 0)
	if err != nil {
		t.Skipf("cannot look into HAProxy: %v", err)
	}
	defer unix.Close(process)

	unseen := map[string]bool{client.LocalAddr().String(): true, b.Nodes[0].Addr: true}
	for theirs := range 256 {
		fd, err := unix.PidfdGetfd(process, theirs, 0)
		if errors.Is(err, unix.EPERM) {
			t.Skipf("cannot look into HAProxy: %v", err)
		} else if err != nil {
			continue
		}
		if peer := peerOf(fd); unseen[peer] {
			delete(unseen, peer)
			expectShortWaits(t, fd, peer)
		}
		unix.Close(fd)
	}
	if len(unseen) > 0 {
		t.Errorf("HAProxy has no socket to %v", unseen)
	}
}

func peerOf(fd int) string {
	address, _ := unix.Getpeername(fd)
	if a, ok := address.(*unix.SockaddrInet4); ok {
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port)).String()
	}
	return ""
}

func expectShortWaits(t *testing.T, fd int, peer string) {
	t.Helper()
	option := func(level, name int) int {
		value, err := unix.GetsockoptInt(fd, level, name)
		if err != nil || value == 0 {
			t.Errorf("the socket to %s lacks option %d of level %d (%v)", peer, name, level, err)
		}
		return value
	}
	tcp := func(name int) int { return option(unix.IPPROTO_TCP, name) }
	option(unix.SOL_SOCKET, unix.SO_KEEPALIVE)
	idle := tcp(unix.TCP_KEEPIDLE) + tcp(unix.TCP_KEEPCNT)*tcp(unix.TCP_KEEPINTVL)
	if seconds := idle + tcp(unix.TCP_USER_TIMEOUT)/1000; seconds > 120 {
		t.Errorf("if %s vanished, it could go unnoticed for %d s", peer, seconds)
	}
}
