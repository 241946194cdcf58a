package payload

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// NoGroup is the name of the group of jobs that have no key.
const NoGroup = "-"

// GroupOf returns the name of the group that some paths put a body in.
func GroupOf(body []byte, paths []string) string {
	key, found := AppendKey(make([]byte, 0, 256), body, paths, IntoPHP)
	if !found {
		return NoGroup
	}
	return GroupName(key)
}

// GroupName returns a key as Readable does, in at most 120 bytes. The end of a longer
// one gives way to a hash, so that different keys keep different names.
func GroupName(key []byte) string {
	const longest, kept = 120, 80
	name := Readable(key)
	if len(name) <= longest {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	return strings.ToValidUTF8(name[:kept], "") + "..." + hex.EncodeToString(hash[:16])
}
