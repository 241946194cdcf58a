package payload

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// plainKey reads a key by unmarshalling, which defines the keys of level 1. The nodes of a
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
		want, wantFound := plainKey("a.b", body)
		if got, found := appendLevel2Key(nil, body, []string{"a.b"}, 1); found != wantFound || found && string(got) != want {
			t.Errorf("%.200q has the key %.200q, want %.200q", body, got, want)
		}
	})
}

func TestEachLevelKeepsItsGroups(t *testing.T) {
	for _, c := range []struct {
		body, path string
		want       [3]string // at levels 1, 2 and 3
	}{
		{`{"v":"a:1:{i:0;i:5;}"}`, "v.0", [3]string{"-", "5", "5"}},
		{`{"v":"42"}`, "v", [3]string{`"42"`, `"42"`, "42"}},
		{`{"v":[5]}`, "v.0", [3]string{"-", "-", "5"}},
		{`a:1:{i:0;i:5;}`, "0", [3]string{"-", "-", "5"}},
		{`{"a|b":1,"b":2}`, "a|b", [3]string{"1", "1", "2"}},
		{`{"illuminate:log:context":{"t":"i:7;"}}`, "illuminate:log:context.t", [3]string{"i:7;", "i:7;", "7"}},
	} {
		for i, want := range c.want {
			if got := AppendGroup(nil, []byte(c.body), []string{c.path}, i+1); string(got) != want {
				t.Errorf("at level %d, %s of %s is %s, want %s", i+1, c.path, c.body, got, want)
			}
		}
	}
}

func TestLevel2ComparesOnlyTheValues(t *testing.T) {
	a, b := laravelPayload("1", "A", `s:2:"id";i:1;`), laravelPayload("2", "B", `s:7:"batchId";s:1:"b";`)
	paths := []string{"job", "data.command.missing"}
	if id := Identify(a, paths, 2); !id.Comparable() || id.ByDelay || id != Identify(b, paths, 2) {
		t.Errorf("more than the values is compared: %+v", id)
	}
	if Identify(a, nil, 2) == Identify(laravelPayload("2", "A", `s:2:"id";i:1;`), nil, 2) {
		t.Error("the uuid is left out")
	}
}
