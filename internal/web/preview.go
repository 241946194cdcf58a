package web

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// How much of a body is shown, in bytes.
const (
	shownText    = 64 << 10
	shownBinary  = 4 << 10
	shownExcerpt = 160
)

// A preview is a body made fit to read.
type preview struct {
	Format    string `json:"format"` // json, text or binary
	Text      string `json:"text"`   // a hex dump, if binary
	Shown     int    `json:"shown"`  // bytes of the body
	Size      int    `json:"size"`
	Framework string `json:"framework,omitempty"`
	Class     string `json:"class,omitempty"`
}

func previewOf(body []byte) preview {
	p := preview{Format: "text", Size: len(body)}
	p.Framework, p.Class = classOf(body)
	if !isText(body) {
		p.Format, p.Shown = "binary", min(len(body), shownBinary)
		p.Text = hex.Dump(body[:p.Shown])
		return p
	}
	if json.Valid(body) {
		p.Format = "json"
	}
	p.Text = cut(body, shownText)
	p.Shown = len(p.Text)
	return p
}

func excerpt(body []byte) string {
	if isText(body) {
		return cut(body, shownExcerpt)
	}
	return fmt.Sprintf("% x", body[:min(len(body), shownExcerpt/3)])
}

func isText(body []byte) bool {
	return utf8.Valid(body) && !bytes.ContainsFunc(body, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r'
	})
}

// cut shortens text to at most limit bytes, without splitting a character.
func cut(text []byte, limit int) string {
	return strings.ToValidUTF8(string(text[:min(len(text), limit)]), "")
}

// classOf returns the PHP class of a Laravel or Symfony job. It unserializes nothing.
func classOf(body []byte) (framework, class string) {
	var payload struct {
		Job, DisplayName string
		Data             struct{ CommandName string }
		Headers          struct{ Type string }
		Body             string
	}
	// A field of another type is skipped, as when PHP writes empty headers as [].
	_ = json.Unmarshal(body, &payload)
	// One key is not enough to recognise Laravel, since other JSON often has a
	// displayName too.
	switch name := cmp.Or(payload.DisplayName, payload.Data.CommandName); {
	case name != "" && payload.Job != "":
		framework, class = "Laravel", name
	case payload.Headers.Type != "" && payload.Body != "":
		framework, class = "Symfony", payload.Headers.Type
	default:
		if class = envelopeClass(cmp.Or(payload.Body, string(body))); class != "" {
			framework = "Symfony"
		}
	}
	return framework, cut([]byte(class), 2*shownExcerpt)
}

// envelopeMessage finds the message in a serialized envelope, after addslashes.
var envelopeMessage = regexp.MustCompile(`Messenger\\\\Envelope\\0message\\";[OCE]:\d+:\\"((?:[^\\":]|\\\\)+)`)

func envelopeClass(envelope string) string {
	// Symfony turns to base64 when the envelope is not UTF-8.
	if decoded, err := base64.StdEncoding.DecodeString(envelope); err == nil {
		envelope = string(decoded)
	}
	match := envelopeMessage.FindStringSubmatch(envelope)
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(match[1], `\\`, `\`)
}
