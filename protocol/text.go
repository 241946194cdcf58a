package protocol

import "net/url"

// The longest texts that a client may send, in bytes once they are decoded.
const (
	MaxName   = 200
	MaxReport = 8192
)

var outcomes = []string{"succeeded", "failed", "retried"}

// TakesText reports whether the verb's last argument is a text.
func (v Verb) TakesText() bool { return v == NameConnection || v == ReportJob || v == JobStory }

// decodeText reads a text, which is percent-encoded within the command's line. Were it a
// body, a server that lacks the verb would run its lines as commands.
func decodeText(encoded []byte, limit int) (text []byte, ok bool) {
	decoded, err := url.PathUnescape(string(encoded))
	return []byte(decoded), err == nil && len(decoded) <= limit
}
