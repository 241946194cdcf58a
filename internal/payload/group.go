package payload

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// NoGroup is the name of the group of jobs that have no key.
const NoGroup = "-"

const longestName = 120

// AppendGroup appends the name of the group that some paths put a body in at a feature level.
// For the usual keys, numbers and plain words, it allocates nothing.
func AppendGroup(dst, body []byte, paths []string, level int) []byte {
	var withKey []byte
	var found bool
	if level < Level {
		withKey, found = appendLevel2Key(dst, body, paths, level)
	} else {
		withKey, found = AppendKey(dst, body, paths)
	}
	if !found {
		return append(dst, NoGroup...)
	}
	// The name is written after the key, and then takes its place.
	key := withKey[len(dst):]
	withName := appendReadable(withKey, key)
	if name := withName[len(withKey):]; len(name) <= longestName {
		return append(withName[:len(dst)], name...)
	}
	return append(dst, groupName(key)...)
}

// groupName returns a key as Readable does, in at most 120 bytes. The end of a longer
// one gives way to a hash, so that different keys keep different names.
func groupName(key []byte) string {
	const kept = 80
	name := Readable(key)
	if len(name) <= longestName {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	return strings.ToValidUTF8(name[:kept], "") + "..." + hex.EncodeToString(hash[:16])
}
