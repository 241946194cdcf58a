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
	envelopeInJSON       = `{"body":"O:36:\\\"Symfony\\\\Component\\\\Messenger\\\\Envelope\\\"`
	base64EnvelopeInJSON = `{"body":"` + base64EnvelopeStart
	messageInJSON        = `Envelope\\0message\\\";`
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

func isEnvelope(text []byte) bool {
	return bytes.HasPrefix(text, []byte(envelopeStart)) || bytes.HasPrefix(text, []byte(base64EnvelopeStart))
}

// isEncodedEnvelope reports whether a body hides its text in base64.
func isEncodedEnvelope(body []byte) bool {
	return bytes.HasPrefix(body, []byte(base64EnvelopeInJSON)) || bytes.HasPrefix(body, []byte(base64EnvelopeStart))
}

// openCopy is openEnvelope in the finder's buffer.
func (f *finder) openCopy(envelope []byte) (serialized []byte) {
	var err error
	if f.text, err = base64.StdEncoding.AppendDecode(f.text[:0], envelope); err != nil {
		f.text = append(f.text[:0], envelope...)
	}
	serialized, _ = openEnvelope(f.text)
	return serialized
}
