package payload

import (
	"bytes"
	"encoding/base64"
)

// Symfony Messenger serializes an envelope and passes it through addslashes. If the
// result is not UTF-8, it encodes that in base64.
const (
	envelopeStart       = `O:36:\"Symfony\\Component\\Messenger\\Envelope\"`
	base64EnvelopeStart = "TzozNjpcIlN5bWZvbnlcXENvbXBvbmVudFxcTWVzc2VuZ2VyXFxFbnZlbG9wZVwi"
)

// Its transport then writes JSON, which escapes the envelope once more.
const (
	envelopeInJSON = `{"body":"O:36:\\\"Symfony\\\\Component\\\\Messenger\\\\Envelope\\\"`
	messageInJSON  = `Envelope\\0message\\\";`
)

// openEnvelope returns the serialized value that an envelope holds, and overwrites the
// envelope to do so. It returns any other text as it is.
func openEnvelope(text []byte) (serialized []byte, ok bool) {
	if bytes.HasPrefix(text, []byte(base64EnvelopeStart)) {
		if decoded, err := base64.StdEncoding.AppendDecode(nil, text); err == nil {
			text = decoded
		}
	}
	if !bytes.HasPrefix(text, []byte(envelopeStart)) {
		return text, false
	}
	n := 0
	for i := 0; i < len(text); i, n = i+1, n+1 {
		b := text[i]
		if b == '\\' && i+1 < len(text) {
			i++
			if b = text[i]; b == '0' {
				b = 0
			}
		}
		text[n] = b
	}
	return text[:n], true
}
