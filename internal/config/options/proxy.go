package options

import (
	"strings"
	"unicode"

	"beanpole/internal/config/access"
)

// addProxies takes a list, since a variable cannot be repeated as a flag can.
func (o *Options) addProxies(list string) error {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		network, err := access.ParseNetwork(text)
		if err != nil {
			return err
		}
		if network.Bits() == 0 {
			o.Warnings = append(o.Warnings, "--proxy-from "+text+" lets whoever reaches the port claim any address")
		}
		o.Proxies = append(o.Proxies, network)
	}
	return nil
}
