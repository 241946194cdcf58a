package payload

import "bytes"

// IsFailedMessage reports whether a body is the copy of a message that Symfony Messenger
// sends to its failure transport.
func IsFailedMessage(body []byte) bool {
	if !bytes.HasPrefix(body, []byte(`{"body":`)) {
		return false
	}
	stamp := []byte(failureStamp)
	if bytes.Contains(body, stamp) { // in the envelope, or with the JSON serializer in a header
		return true
	}
	f := finders.Get().(*finder)
	defer f.release()
	envelope, _ := openEnvelope(f.unescape(readClassFields(body).body))
	return bytes.Contains(envelope, stamp)
}
