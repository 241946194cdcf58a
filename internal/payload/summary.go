package payload

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// maxSummaryValue leaves room in a summary for the values after a long one.
const maxSummaryValue = 60

// queueSettings are the properties by which Laravel routes and retries a job. They tell
// nothing of its work.
var queueSettings = []string{
	"job", "connection", "queue", "delay", "afterCommit", "middleware", "chained", "chainConnection", "chainQueue",
	"chainCatchCallbacks", "batchId", "tries", "timeout", "backoff", "maxExceptions", "retryUntil", "failOnTimeout",
	"shouldBeEncrypted", "deleteWhenMissingModels", "messageGroup", "deduplicator",
}

// Summary returns a line of the values that tell a job from others of its class, as in
// "to: ada@example.com, order: Order #7". It has at most limit bytes and an ellipsis.
func (c *Content) Summary(limit int) string {
	s := summary{document: &c.object, limit: limit}
	switch {
	case c.Encrypted && c.uuid != "":
		s.add([]byte("uuid"), c.uuid)
	case len(c.data) > 0:
		var compact bytes.Buffer
		_ = json.Compact(&compact, c.data) // it is valid
		s.out = compact.Bytes()
	case len(c.object.nodes) > 0:
		s.value(c.work(), nil, true)
	}
	if len(s.out) > limit {
		return string(shorten(s.out, limit)) + "…"
	}
	return string(s.out)
}

// work returns the place of the object that describes the job's work.
func (c *Content) work() int {
	if message, ok := c.object.member(0, "message"); ok && string(c.object.nodes[0].text) == `Symfony\Component\Messenger\Envelope` {
		return c.object.resolve(message)
	}
	return 0
}

type summary struct {
	*document
	out   []byte
	limit int
}

func (s *summary) add(name []byte, value string) {
	if len(s.out) > 0 {
		s.out = append(s.out, ", "...)
	}
	if len(name) > 0 {
		s.out = append(append(s.out, shownString(name, maxSummaryValue)...), ": "...)
	}
	s.out = append(s.out, value...)
}

// value adds the scalars within a value, each under the name that is nearest to it.
func (s *summary) value(at int, name []byte, isJob bool) {
	switch n := &s.nodes[at]; n.kind {
	case phpNull, phpReference, phpLostReference:
	case phpBool:
		s.add(name, strconv.FormatBool(isTrue(n)))
	case phpEnum:
		s.add(name, shownString(shortClass(enumCase(n)), maxSummaryValue))
	case phpInt, phpFloat, phpString:
		if len(n.text) > 0 {
			s.add(name, shownString(n.text, maxSummaryValue))
		}
	case phpArray, phpObject, phpWrapper, phpOpaque:
		if model := s.model(at); model != "" {
			s.add(name, model)
		} else {
			s.members(at, name, isJob)
		}
	}
}

func (s *summary) members(parent int, name []byte, isJob bool) {
	list := s.isList(parent)
	for at := range s.children(parent) {
		own, before := s.nodes[at].name, len(s.out)
		switch {
		case len(s.out) > s.limit:
			return
		case list || len(own) == 0:
			if s.value(at, name, false); len(s.out) > before {
				name = nil // a list's name is said once
			}
		case !isJob || !slices.Contains(queueSettings, string(own)):
			s.value(at, own, false)
		}
	}
}

// model returns "Order #7" for what Laravel stores in place of an Eloquent model.
func (s *summary) model(at int) string {
	if string(s.nodes[at].text) != `Illuminate\Contracts\Database\ModelIdentifier` {
		return ""
	}
	class, hasClass := s.member(at, "class")
	id, hasID := s.member(at, "id")
	if !hasClass || !hasID || len(s.nodes[id].text) == 0 { // a collection has a list of ids
		return ""
	}
	return shownString(shortClass(s.nodes[class].text), maxSummaryValue) + " #" + shownString(s.nodes[id].text, maxSummaryValue)
}

func shortClass(class []byte) []byte { return class[bytes.LastIndexByte(class, '\\')+1:] }
