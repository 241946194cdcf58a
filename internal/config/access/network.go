package access

import (
	"fmt"
	"net/netip"
)

// ParseNetwork refuses 10.1.2.3/8, which more likely is a slip than a network.
func ParseNetwork(text string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(text)
	if address, addressErr := netip.ParseAddr(text); addressErr == nil && address.Zone() == "" {
		network, err = netip.PrefixFrom(address, address.BitLen()), nil
	}
	switch {
	case err != nil || network.Addr().Is4In6():
		return network, fmt.Errorf(`%.60q is not a network such as "10.0.0.0/8" or "::1"`, text)
	case network != network.Masked():
		return network, fmt.Errorf("%s has bits set past its length: write %s or %s", text, network.Masked(), network.Addr())
	}
	return network, nil
}
