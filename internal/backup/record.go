// Package backup copies a running server's jobs to JSON Lines, and back.
package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"beanpole/internal/client"
)

// A Body is a job's body in JSON: exactly one of the two is set.
type Body struct {
	Text   *string `json:"body,omitzero"`
	Base64 []byte  `json:"body_base64,omitzero"`
}

// NewBody keeps readable text as it is. The rest goes in Base64, since JSON
// has no room for other bytes, and leaves some control characters raw.
func NewBody(body []byte) Body {
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }
	if !utf8.Valid(body) || bytes.ContainsFunc(body, control) {
		return Body{Base64: body}
	}
	return Body{Text: new(string(body))}
}

func (b Body) bytes() []byte {
	if b.Text != nil {
		return []byte(*b.Text)
	}
	return b.Base64
}

// A record is one line. Its times are seconds.
type record struct {
	ID       uint64 `json:"id"` // for the reader: a loaded job gets a new one
	Tube     string `json:"tube"`
	State    string `json:"state"`
	Priority uint32 `json:"priority"`
	TTR      uint32 `json:"ttr"`
	Delay    uint32 `json:"delay,omitempty"`
	Body
}

// The defaults for a new job.
const (
	DefaultPriority = 1024
	DefaultTTR      = 60
)

func parseRecord(line []byte, maxJobSize int) (record, error) {
	r := record{Priority: DefaultPriority, TTR: DefaultTTR}
	if !utf8.Valid(line) { // the decoder would quietly change the body
		return r, errors.New("it is not UTF-8; a body of other bytes belongs in body_base64")
	}
	if bytes.HasPrefix(line, []byte("[")) {
		return r, errors.New("it starts a JSON array; want one object a line, as jq -c '.[]' writes them")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, explain(err)
	}
	switch size := len(r.bytes()); {
	case decoder.InputOffset() != int64(len(line)):
		return r, errors.New("something follows the job; want one JSON object a line")
	case r.Tube == "":
		return r, errors.New("it has no tube")
	case (r.Text == nil) == (r.Base64 == nil):
		return r, errors.New("want exactly one of body and body_base64")
	case size > maxJobSize:
		return r, fmt.Errorf("the body has %d bytes, and the server takes %d; raise its -z", size, maxJobSize)
	case r.State != "" && r.State != "ready" && r.State != "delayed" && r.State != "buried":
		return r, fmt.Errorf("the state is %.40q; want ready, delayed or buried", r.State)
	case r.State != "" && (r.State == "delayed") != (r.Delay > 0):
		return r, fmt.Errorf("a %s job cannot have a delay of %d", r.State, r.Delay)
	}
	return r, client.CheckTube(r.Tube)
}

// explain words a decoder's error without the names of Go's types.
func explain(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || wrong.Field == "" {
		return fmt.Errorf("want one job a line, as a JSON object: %w", err)
	}
	want := "a string"
	if kind := wrong.Type.Kind(); kind == reflect.Uint32 || kind == reflect.Uint64 {
		want = fmt.Sprintf("a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-wrong.Type.Bits()))
	}
	return fmt.Errorf("%s: got %.60s, want %s", strings.TrimPrefix(wrong.Field, "Body."), wrong.Value, want)
}
