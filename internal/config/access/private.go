package access

import "net/netip"

// sharedSpace is the range of RFC 6598, which container networks and VPNs use.
var sharedSpace = netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)

// IsPublic reports whether a client comes from an address of the internet at large.
func (p Peer) IsPublic() bool {
	ip := p.Address.Addr().Unmap()
	return ip.IsValid() && !ip.IsLoopback() && !ip.IsPrivate() && !ip.IsLinkLocalUnicast() && !sharedSpace.Contains(ip)
}
