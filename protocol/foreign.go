package protocol

import (
	"bytes"
	"regexp"
)

// A web page or a URL fetcher can be made to send a request to any port, with
// commands in its headers or body. These patterns recognise such a request by its
// first lines, before any of those commands can run.
var (
	// requestStart matches an HTTP method and the start of a URL. No command has
	// such a second word. It does not require "HTTP/1.1", which a long URL pushes
	// past the limit on a line.
	requestStart = regexp.MustCompile(`^\S+ (?:[/*]|\w+://)`)
	// The last alternative is the start of a TLS handshake, whose fields can carry
	// commands too.
	otherSigns = regexp.MustCompile(` HTTP/\d(?:\.\d)?$|^(?i:host):|^\x16\x03`)
	// proxyHeader matches both versions of the PROXY protocol. A header that was not expected
	// would otherwise get a reply, which the client would take for that of its command.
	proxyHeader = regexp.MustCompile(`^PROXY (?:TCP[46]|UNKNOWN)|^QUIT\n[ !]`)
)

// foreign reports whether a line that is no command, or the start of one that
// is too long, belongs to another protocol.
func foreign(line []byte) bool {
	word, _ := field(line)
	return lookup(word) == None && requestStart.Match(line) || proxyHeader.Match(line) ||
		otherSigns.Match(bytes.TrimSuffix(line, []byte("\r")))
}
