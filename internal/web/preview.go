package web

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"beanpole/internal/payload"
)

// How much of a body is shown, in bytes.
const (
	shownText    = 64 << 10
	shownBinary  = 4 << 10
	shownExcerpt = 160
)

const shownChain = 100 // jobs

// A preview is a body made fit to read.
type preview struct {
	Format    string `json:"format"` // json, text or binary
	Text      string `json:"text"`   // a hex dump, if binary
	Shown     int    `json:"shown"`  // bytes of the body
	Size      int    `json:"size"`
	Framework string `json:"framework,omitempty"`
	Class     string `json:"class,omitempty"`

	Encrypted  bool     `json:"encrypted,omitempty"`
	Chain      []string `json:"chain,omitempty"`   // the classes of the jobs that follow
	Decoded    string   `json:"decoded,omitempty"` // the PHP object within, as JSON
	DecodedCut bool     `json:"decoded_cut,omitempty"`
	Undecoded  string   `json:"undecoded,omitempty"` // why an object cannot be shown
}

// An outline is what a list says of a body.
type outline struct {
	Class     string `json:"class,omitempty"`
	Summary   string `json:"summary,omitempty"` // what tells it from others of its class
	Excerpt   string `json:"excerpt,omitempty"`
	Binary    bool   `json:"binary,omitempty"` // the excerpt is hexadecimal
	Encrypted bool   `json:"encrypted,omitempty"`
	Chained   int    `json:"chained,omitempty"`
}

func outlineOf(body []byte) outline {
	o := outline{Excerpt: excerpt(body), Binary: !isText(body)}
	if _, o.Class = classOf(body); o.Class != "" {
		content := payload.Open(body)
		o.Summary, o.Encrypted, o.Chained = content.Summary(shownExcerpt), content.Encrypted, len(content.Chain())
	}
	return o
}

func previewOf(body []byte) preview {
	p := preview{Format: "text", Size: len(body)}
	p.Framework, p.Class = classOf(body)
	content := payload.Open(body)
	p.Encrypted = content.Encrypted
	p.Decoded, p.DecodedCut = content.JSON(shownText)
	if content.Err != nil {
		p.Undecoded = "the serialized object " + content.Err.Error()
	}
	chain := content.Chain()
	for _, class := range chain[:min(len(chain), shownChain)] {
		p.Chain = append(p.Chain, cut(class, 2*shownExcerpt))
	}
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
