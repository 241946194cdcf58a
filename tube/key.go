package tube

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A fingerprint stands for a job's unique key, so that the job's body is read only
// once. It is the first half of a SHA-256 hash.
type fingerprint [16]byte

var (
	unread = fingerprint{}  // the job's body has not been looked at
	noKey  = fingerprint{1} // the body has no key, so the job is never a duplicate
)

func (p *Policy) unique() bool { return p.Unique || p.UniqueBy != "" }

func (p *Policy) sameKeyAs(other *Policy) bool {
	return p.unique() == other.unique() && p.UniqueBy == other.UniqueBy && slices.Equal(p.UniqueByAlso, other.UniqueByAlso)
}

// fingerprint reads the key of a body. Keys with different salts never match.
func (p *Policy) fingerprint(salt uint64, body []byte) fingerprint {
	if p.UniqueBy == "" {
		return salted(salt, sha256.Sum256(body))
	}
	if !validJSON(body) {
		return noKey
	}
	document := gjson.ParseBytes(body)
	var buffer [512]byte
	key, found := appendField(buffer[:0], document, p.UniqueBy)
	for _, path := range p.UniqueByAlso {
		var also bool
		key, also = appendField(append(key, '\n'), document, path) // compact JSON has no line break
		found = found || also
	}
	if !found {
		return noKey
	}
	return salted(salt, sha256.Sum256(key))
}

func salted(salt uint64, hash [sha256.Size]byte) fingerprint {
	binary.LittleEndian.PutUint64(hash[:], binary.LittleEndian.Uint64(hash[:])+salt)
	return fingerprint(hash[:])
}

// validJSON refuses what nests more than 10,000 deep, as package json does. gjson's
// check is several times faster, but it recurses without a limit.
func validJSON(body []byte) bool {
	const maxDepth = 10_000
	if len(body) > maxDepth && bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) > maxDepth {
		return json.Valid(body)
	}
	return gjson.ValidBytes(body)
}

// appendField adds the value at a path such as a.b.c, without the white space
// between its tokens. It adds nothing for a missing field or a null.
func appendField(dst []byte, value gjson.Result, path string) (_ []byte, found bool) {
	for name := range strings.SplitSeq(path, ".") {
		value = field(value, name)
	}
	switch value.Type {
	case gjson.Null:
		return dst, false
	case gjson.JSON:
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(value.Raw)) // the whole body is valid
		return append(dst, compact.Bytes()...), true
	default:
		return append(dst, value.Raw...), true
	}
}

// field returns an object's member. Of two with one name the last counts, as it
// does for the JSON decoders of PHP, Python, JavaScript and Go.
func field(object gjson.Result, name string) (last gjson.Result) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			if key.Str == name {
				last = value
			}
			return true
		})
	}
	return last
}
