package payload

import "bytes"

// MaxStory is the length of the longest key of a story, in bytes.
const MaxStory = 64

// AppendStory appends the key that the jobs of one task share, if the body has one. That is
// Laravel's uuid, which queue:retry keeps. It reads only the head of the body.
func AppendStory(dst, body []byte) []byte {
	rest, found := bytes.CutPrefix(body, []byte(`{"uuid":"`))
	if !found {
		return dst
	}
	uuid, _, found := bytes.Cut(rest[:min(len(rest), MaxStory+1)], []byte(`"`))
	if !found || !isWord(uuid) || !IsLaravel(body) {
		return dst
	}
	return append(dst, uuid...)
}
