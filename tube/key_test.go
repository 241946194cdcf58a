package tube

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"beanpole/internal/payload"
)

// plainKey reads a key by unmarshalling, as the first release does. The nodes of a
// mixed cluster must agree on which jobs are duplicates.
func plainKey(path string, body []byte) (key string, ok bool) {
	for name := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		if json.Unmarshal(body, &fields) != nil {
			return "", false
		}
		body = fields[name]
	}
	var compact bytes.Buffer
	ok = json.Compact(&compact, body) == nil && compact.String() != "null"
	return compact.String(), ok
}

func FuzzAKeyIsWhatUnmarshallingFinds(f *testing.F) {
	for _, body := range []string{
		`{"a":{"b":1}}`, ` { "a" : { "b" : [1, {"c": " "}] } } `, `{"a":{"b":"x\"y"}}`, `{"a":{"b":null}}`, `{"a":{"b":false}}`,
		`{"a":{"b":1,"b":2}}`, `{"a":{"b":1},"a":{}}`, `{"\u0061":{"b":-1.0e3}}`, `{"A":{"b":1}}`, `{"a.b":1}`, `{"a":[{"b":1}]}`,
		`{"a":"{\"b\":1}"}`, `{"a":{"b":1}}x`, `{"a":{"b":1}`, `{"a":{"b":01}}`, "{\"a\":{\"b\":\"\xff\"}}", "{\"a\":{\"b\":\"\n\"}}", ``,
		`{"a":"a:1:{s:1:\"b\";i:1;}"}`, `{"a":{"b":"\ud83d\u00zz"}}`, `{"a":{"b":1,}}`, `{"a":{"b":[1,]}}`, `{"a":{"b":1.}}`, "{\"a\":{\"b\":1}}\x00",
		`{"a":{"b":1},"c":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`,
		`{"a":{"b":1},"c":` + strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000) + `}`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		want := noKey
		if key, ok := plainKey("a.b", body); ok {
			want = (&Policy{Unique: true}).fingerprint(1, payload.JSONOnly, []byte(key))
		}
		if got := (&Policy{UniqueBy: "a.b"}).fingerprint(1, payload.JSONOnly, body); got != want {
			t.Errorf("%.200q has the fingerprint %x, want %x", body, got, want)
		}
	})
}

func TestAListOfFieldsMustBeEqualInAll(t *testing.T) {
	p := &Policy{UniqueBy: "a", UniqueByAlso: []string{"b"}}
	of := func(body string) fingerprint { return p.fingerprint(1, payload.IntoPHP, []byte(body)) }
	seen := map[fingerprint]string{noKey: "no key"}
	for _, body := range []string{`{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":12}`, `{"b":12}`, `{"a":1}`, `{"a":1,"b":"2"}`} {
		if other, ok := seen[of(body)]; ok {
			t.Errorf("%s is taken for %s", body, other)
		}
		seen[of(body)] = body
	}
	if of(`{"c":3, "b":2, "a":1}`) != of(`{"a":1,"b":2}`) || of(`{"a":1,"b":null}`) != of(`{"a":1}`) || of(`{"c":1}`) != noKey {
		t.Error("fields that are not listed, or are null, make a difference")
	}
}
