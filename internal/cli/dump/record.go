// Package dump copies a running server's jobs to JSON Lines, and back.
package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

// A Body is a job's body in JSON: exactly one of the two is set.
type Body struct {
	Text   *string `json:"body,omitzero"`
	Base64 []byte  `json:"body_base64,omitzero"`
}

// NewBody keeps readable text as it is. The rest goes in Base64, since JSON
// has no room for other bytes, and leaves some control characters raw.
func NewBody(body []byte) Body {
	if !utf8.Valid(body) || hasControl(body) {
		return Body{Base64: body}
	}
	return Body{Text: new(string(body))}
}

// hasControl is for valid UTF-8, where the controls U+0080 to U+009F are C2 80 to C2 9F.
func hasControl(text []byte) bool {
	for i, b := range text {
		if b >= ' ' && b < 0x7f {
			continue
		}
		if b < 0x80 && b != '\n' && b != '\r' && b != '\t' || b == 0xc2 && text[i+1] < 0xa0 {
			return true
		}
	}
	return false
}

func (b Body) bytes() []byte {
	if b.Text != nil {
		return []byte(*b.Text)
	}
	return b.Base64
}

func (b Body) size() int {
	if b.Text != nil {
		return len(*b.Text)
	}
	return len(b.Base64)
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

// readOptions accept what package encoding/json does, which takes three times as long.
var readOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false), json.RejectUnknownMembers(true))

// A recordParser keeps its decoder from line to line.
type recordParser struct {
	maxJobSize int
	decoder    jsontext.Decoder
}

func (p *recordParser) parse(line []byte) (record, error) {
	r := record{Priority: DefaultPriority, TTR: DefaultTTR}
	if !utf8.Valid(line) { // the decoder would quietly change the body
		return r, errors.New("it is not UTF-8; a body of other bytes belongs in body_base64")
	}
	if bytes.HasPrefix(line, []byte("[")) {
		return r, errors.New("it starts a JSON array; want one object a line, as jq -c '.[]' writes them")
	}
	p.decoder.Reset(bytes.NewBuffer(line), readOptions)
	if err := json.UnmarshalDecode(&p.decoder, &r); err != nil {
		return r, explain(err)
	}
	switch size := r.size(); {
	case p.decoder.InputOffset() != int64(len(line)):
		return r, errors.New("something follows the job; want one JSON object a line")
	case r.Tube == "":
		return r, errors.New("it has no tube")
	case (r.Text == nil) == (r.Base64 == nil):
		return r, errors.New("want exactly one of body and body_base64")
	case size > p.maxJobSize+protocol.RoomAboveLimit: // a worker may have put the job
		return r, fmt.Errorf("the body has %d bytes, and the server takes %d; raise its -z", size, p.maxJobSize)
	case r.State != "" && r.State != "ready" && r.State != "delayed" && r.State != "buried":
		return r, fmt.Errorf("the state is %.40q; want ready, delayed or buried", r.State)
	case r.State != "" && (r.State == "delayed") != (r.Delay > 0):
		return r, fmt.Errorf("a %s job cannot have a delay of %d", r.State, r.Delay)
	}
	return r, client.CheckTube(r.Tube)
}

// explain words a decoder's error without the names of Go's types.
func explain(err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.JSONPointer == "" {
		cause := cmp.Or(errors.Unwrap(err), errors.New("this is another kind of value"))
		return fmt.Errorf("want one job a line, as a JSON object: %w", cause)
	}
	key, _, _ := strings.Cut(string(wrong.JSONPointer)[1:], "/")
	switch kind := wrong.GoType.Kind(); {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %.60q", key)
	case kind == reflect.Uint32 || kind == reflect.Uint64:
		return fmt.Errorf("%s: got %s, want a whole number from 0 to %d", key, describeValue(wrong), uint64(math.MaxUint64)>>(64-wrong.GoType.Bits()))
	case wrong.JSONKind == '"' && wrong.Err != nil: // it is not Base64
		return fmt.Errorf("%s: %w", key, wrong.Err)
	}
	return fmt.Errorf("%s: got %s, want a string", key, describeValue(wrong))
}

func describeValue(wrong *json.SemanticError) string {
	switch wrong.JSONKind {
	case '{':
		return "object"
	case '[':
		return "array"
	default:
		return strings.TrimSpace(fmt.Sprintf("%s %.60s", wrong.JSONKind, []byte(wrong.JSONValue)))
	}
}
