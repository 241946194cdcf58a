package web

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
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
