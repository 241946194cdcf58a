package protocol

import (
	"bytes"
	"regexp"
)

// A web page or a URL fetcher can be made to send a request to any port, with
// commands in its headers or body. Such a request shows itself before those.
var (
	// No command has a second word like this, and the rest may be out of sight.
	requestStart = regexp.MustCompile(`^\S+ (?:[/*]|\w+://)`)
	// The last choice is the start of TLS, whose fields can carry commands too.
	otherSigns = regexp.MustCompile(` HTTP/\d(?:\.\d)?$|^(?i:host):|^\x16\x03`)
)

// foreign reports whether a line that is no command, or the start of one that
// is too long, belongs to another protocol.
func foreign(line []byte) bool {
	word, _ := field(line)
	return lookup(word) == None && requestStart.Match(line) || otherSigns.Match(bytes.TrimSuffix(line, []byte("\r")))
}
